"""Who was charged more in the slowest frames than in typical ones."""

import numpy as np
from msgspec import Struct

from framepath.analysis.causes.charges import BlockCharges, Charges, Phase
from framepath.analysis.periods import burst_period_ms
from framepath.analysis.strikes import find_freezes, slowest_frames, strikes_of
from framepath.findings.culprits import advice_on
from framepath.results.marks import NS_PER_MS, Floats, Ints, Mask
from framepath.results.trace import ANOTHER_PROGRAM, ASLEEP, CULPRIT_KINDS, IDLE_EXIT, LOST, OWN, Holder

# Below either, a name would send the user after noise.
MIN_CULPRIT_MS, MIN_CULPRIT_SHARE = 0.02, 0.05
# Of a slow frame's excess: for a culprit to count as having delayed it, and as its chief cause.
DELAYING_SHARE, CHIEF_SHARE = 0.1, 0.5
# Whoever strikes this often, and is the chief cause of a slow frame, is named however large the others are.
MIN_STRIKES_BESIDE_LARGER = 3
# One unbroken strike over more of the frames than this is no single event.
MAX_ONCE_SHARE = 0.25


class Culprit(Struct, kw_only=True):
    kind: str
    name: str
    excess_ms: float
    """Its mean charge in the slow frames, less that in typical ones."""
    share: float
    frames: int
    """How many of the slow frames it delayed."""
    signals: int
    """How many signals waited on those frames."""
    each_ms: float
    """By how much it delayed each of those frames, on average, but for a freeze."""
    freeze_ms: float | None = None
    """Its one strike that dwarfs its others."""
    longest_ms: float
    recurs: bool
    """False if it struck once, which may have delayed several frames in a row."""
    period_ms: float | None
    phase: str
    detail: str | None
    stands_for: str | None
    what_to_try: str


class Blame(Struct, kw_only=True):
    """The culprits' excess, and the six parts from `minor_ms` on, add up to `excess_ms`."""

    slow_frames: int = 0
    slow_signals: int = 0
    typical_ms: float | None = None
    excess_ms: float | None = None
    culprits: list[Culprit] = []
    minor_ms: float | None = None
    gpu_ms: float | None = None
    backlog_ms: float | None = None
    present_ms: float | None = None
    hypervisor_ms: float | None = None
    unexplained_ms: float | None = None
    own_ms: float | None = None
    """This and the next two are parts of `unexplained_ms`."""
    timer_ms: float | None = None
    lost_ms: float | None = None


class Ledger:
    """The charges of several blocks, with frames and holders numbered across them."""

    def __init__(self, blocks: list[BlockCharges]) -> None:
        self.edges_ns = np.concatenate([block.edges_ns for block in blocks])
        self.firsts = np.cumsum([0, *(len(block.edges_ns) for block in blocks)])
        places: dict[Holder, int] = {}
        renumbered = []
        for first, (_, charges, holders, _) in zip(self.firsts, blocks, strict=False):
            place = np.array([places.setdefault(holder, len(places)) for holder in holders], np.int64)
            renumbered.append(charges._replace(frame=charges.frame + first, holder=place[charges.holder]))
        self.charges = Charges(*map(np.concatenate, zip(*renumbered, strict=True)))
        self.holders = list(places)
        self.signals: Ints = np.concatenate(
            [np.zeros(len(one.edges_ns), np.int64) if one.signals is None else one.signals for one in blocks]
        )
        self.path_ms: Floats = (self.edges_ns[:, -1] - self.edges_ns[:, 0]) / NS_PER_MS
        self.seen: Mask = self.by_frame_ms(~self.of_kind(LOST)) > 0

    def of_kind(self, *kinds: str) -> Mask:
        return np.array([holder.kind in kinds for holder in self.holders], bool)[self.charges.holder]

    def by_frame_ms(self, rows: Mask) -> Floats:
        charges = self.charges
        return np.bincount(charges.frame[rows], charges.length_ns[rows], len(self.edges_ns)) / NS_PER_MS


def find_blame(ledger: Ledger, *, virtual: bool, slow: Ints | None = None) -> Blame:
    """`slow` are the rows of the frames to explain, or else the slowest 1%.

    A frame in a gap of the trace counts as typical in every part, so all its excess is unexplained.
    """
    order = np.argsort(-ledger.path_ms, kind="stable")
    slow = slowest_frames(ledger.path_ms) if slow is None else slow
    middle = order[len(order) // 4 : len(order) - len(order) // 4]
    typical, seen = middle[ledger.seen[middle]], slow[ledger.seen[slow]]
    if not len(typical) or not len(slow):
        return Blame()
    typical_ms = float(ledger.path_ms[typical].mean())
    total_ms = float(ledger.path_ms[slow].mean()) - typical_ms
    # The weighted sum of anything over all frames is its excess.
    weights = np.zeros(len(order))
    weights[seen] += 1 / len(slow)
    weights[typical] -= len(seen) / len(slow) / len(typical)
    charges = ledger.charges
    excess_ms = weights[charges.frame] * charges.length_ns / NS_PER_MS

    # A virtual CPU that is idle has been handed back to the hypervisor, which decides when it runs again.
    withheld = ledger.of_kind(IDLE_EXIT) & virtual
    hypervisor_ms = float(excess_ms[withheld].sum())
    names: dict[tuple[str, str], int] = {}
    name = np.array([names.setdefault((one.kind, one.name), len(names)) for one in ledger.holders], np.int64)
    name = name[charges.holder]
    by_name_ms = np.bincount(name, excess_ms * ~withheld, len(names))
    candidates = (
        _culprit(ledger, name == place, excess_ms, seen, typical, total_ms)
        for (kind, called), place in names.items()
        if kind in CULPRIT_KINDS
        and called != ANOTHER_PROGRAM
        and total_ms > 0
        and by_name_ms[place] >= MIN_CULPRIT_MS
    )
    culprits = [culprit for culprit in candidates if culprit]
    foreign = ledger.of_kind(*CULPRIT_KINDS)
    foreign_ms = float(excess_ms[foreign].sum())
    phases_ms = weights @ np.diff(ledger.edges_ns) / NS_PER_MS
    phases_ms -= np.bincount(charges.phase[foreign], excess_ms[foreign], len(Phase))
    accounted = [Phase.GPU, Phase.BACKLOG, Phase.PRESENT]
    gpu_ms, backlog_ms, present_ms = phases_ms[accounted].tolist()
    elsewhere = ~np.isin(charges.phase, accounted)
    unseen_ms = float((ledger.path_ms[slow] - typical_ms)[~ledger.seen[slow]].sum()) / len(slow)
    return Blame(
        slow_frames=len(slow),
        slow_signals=int(ledger.signals[slow].sum()),
        typical_ms=typical_ms,
        excess_ms=total_ms,
        culprits=sorted(culprits, key=lambda culprit: (not culprit.recurs, -culprit.excess_ms)),
        minor_ms=foreign_ms - hypervisor_ms - sum(culprit.excess_ms for culprit in culprits),
        gpu_ms=gpu_ms,
        backlog_ms=backlog_ms,
        present_ms=present_ms,
        hypervisor_ms=hypervisor_ms,
        unexplained_ms=total_ms - foreign_ms - gpu_ms - backlog_ms - present_ms,
        own_ms=float(excess_ms[elsewhere & ledger.of_kind(OWN)].sum()),
        timer_ms=float(excess_ms[(charges.phase == Phase.TIMER_WAKE) & ledger.of_kind(ASLEEP)].sum()),
        lost_ms=unseen_ms + float(excess_ms[elsewhere & ledger.of_kind(LOST)].sum()),
    )


def _culprit(
    ledger: Ledger, rows: Mask, excess_ms: Floats, slow: Ints, typical: Ints, total_ms: float
) -> Culprit | None:
    charges = Charges(*(column[rows] for column in ledger.charges))
    excess_ms, charged_ms = excess_ms[rows], ledger.by_frame_ms(rows)
    delay_ms = charged_ms - charged_ms[typical].mean()
    part = delay_ms[slow] / np.maximum(ledger.path_ms[slow] - ledger.path_ms[typical].mean(), 1 / NS_PER_MS)
    delayed = slow[part >= min(DELAYING_SHARE, part.max())]
    # By the median, so that a program's one freeze does not hide its own smaller strikes.
    struck = delay_ms >= DELAYING_SHARE * np.median(delay_ms[delayed])
    struck[delayed] = True
    strikes = len(strikes_of(np.flatnonzero(struck)))
    persistent = strikes >= MIN_STRIKES_BESIDE_LARGER and part.max() >= CHIEF_SHARE
    if excess_ms.sum() < MIN_CULPRIT_SHARE * total_ms and not persistent:
        return None
    freeze = find_freezes(delayed, delay_ms, at_most=1)
    met = struck[charges.frame]
    in_order = np.argsort(charges.frame[met])
    block = np.searchsorted(ledger.firsts, charges.frame[met][in_order], "right")
    ends_ms = charges.end_ns[met][in_order] / NS_PER_MS
    recurs = strikes > 1 or bool(struck.mean() > MAX_ONCE_SHARE)
    period_ms = burst_period_ms(np.split(ends_ms, np.flatnonzero(np.diff(block)) + 1)) if recurs else None
    holder = ledger.holders[int(np.bincount(charges.holder, excess_ms).argmax())]
    return Culprit(
        kind=holder.kind,
        name=holder.name,
        excess_ms=float(excess_ms.sum()),
        share=float(excess_ms.sum()) / total_ms,
        frames=len(delayed),
        signals=int(ledger.signals[delayed].sum()),
        each_ms=float(delay_ms[np.setdiff1d(delayed, freeze[0]) if freeze else delayed].mean()),
        freeze_ms=float(delay_ms[freeze[0]].max()) if freeze else None,
        longest_ms=float(charged_ms.max()),
        recurs=recurs,
        period_ms=period_ms,
        phase=Phase(int(np.bincount(charges.phase, excess_ms).argmax())).name.lower(),
        detail=holder.detail,
        **advice_on(holder.kind, holder.name)._asdict(),
    )
