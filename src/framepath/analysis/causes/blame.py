"""Who was charged more in the slowest signals than in typical ones."""

import math

import numpy as np
from msgspec import Struct

from framepath.analysis.causes.charges import BlockCharges, Charges, Phase
from framepath.analysis.periods import burst_period_ms
from framepath.findings.culprits import advice_on
from framepath.results.marks import NS_PER_MS, Floats, Ints, Mask
from framepath.results.trace import ASLEEP, CULPRIT_KINDS, IDLE_EXIT, LOST, OWN, Holder

SLOW_SHARE = 0.01
# Below either, a name would send the user after noise.
MIN_CULPRIT_MS, MIN_CULPRIT_SHARE = 0.02, 0.05
# Of a slow signal's excess, for a culprit to count as having delayed it.
DELAYING_SHARE = 0.1


class Culprit(Struct, kw_only=True):
    kind: str
    name: str
    excess_ms: float
    """Its mean charge in the slow signals, less that in typical ones."""
    share: float
    signals: int
    """How many of the slow signals it delayed."""
    each_ms: float
    """By how much, on average."""
    longest_ms: float
    period_ms: float | None
    phase: str
    detail: str | None
    stands_for: str | None
    what_to_try: str


class Blame(Struct, kw_only=True):
    """The culprits' excess, and the six parts from `minor_ms` on, add up to `excess_ms`."""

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
    """The charges of several blocks, with signals and holders numbered across them."""

    def __init__(self, blocks: list[BlockCharges]) -> None:
        self.edges_ns = np.concatenate([block.edges_ns for block in blocks])
        self.firsts = np.cumsum([0, *(len(block.edges_ns) for block in blocks)])
        places: dict[Holder, int] = {}
        renumbered = []
        for first, (_, charges, holders) in zip(self.firsts, blocks, strict=False):
            place = np.array([places.setdefault(holder, len(places)) for holder in holders], np.int64)
            renumbered.append(charges._replace(signal=charges.signal + first, holder=place[charges.holder]))
        self.charges = Charges(*map(np.concatenate, zip(*renumbered, strict=True)))
        self.holders = list(places)
        self.path_ms: Floats = (self.edges_ns[:, -1] - self.edges_ns[:, 0]) / NS_PER_MS
        self.seen: Mask = self.by_signal_ms(~self.of_kind(LOST)) > 0

    def of_kind(self, *kinds: str) -> Mask:
        return np.array([holder.kind in kinds for holder in self.holders], bool)[self.charges.holder]

    def by_signal_ms(self, rows: Mask) -> Floats:
        charges = self.charges
        return np.bincount(charges.signal[rows], charges.length_ns[rows], len(self.edges_ns)) / NS_PER_MS


def find_blame(ledger: Ledger, *, virtual: bool) -> Blame:
    """A signal in a gap of the trace counts as typical in every part, so all its excess is unexplained."""
    order = np.argsort(-ledger.path_ms, kind="stable")
    slow = order[: math.ceil(SLOW_SHARE * len(order))]
    middle = order[len(order) // 4 : len(order) - len(order) // 4]
    typical, seen = middle[ledger.seen[middle]], slow[ledger.seen[slow]]
    if not len(typical):
        return Blame()
    typical_ms = float(ledger.path_ms[typical].mean())
    total_ms = float(ledger.path_ms[slow].mean()) - typical_ms
    # The weighted sum of anything over all signals is its excess.
    weights = np.zeros(len(order))
    weights[seen] += 1 / len(slow)
    weights[typical] -= len(seen) / len(slow) / len(typical)
    charges = ledger.charges
    excess_ms = weights[charges.signal] * charges.length_ns / NS_PER_MS

    # A virtual CPU that is idle has been handed back to the hypervisor, which decides when it runs again.
    withheld = ledger.of_kind(IDLE_EXIT) & virtual
    hypervisor_ms = float(excess_ms[withheld].sum())
    names: dict[tuple[str, str], int] = {}
    name = np.array([names.setdefault((one.kind, one.name), len(names)) for one in ledger.holders], np.int64)
    name = name[charges.holder]
    by_name_ms = np.bincount(name, excess_ms * ~withheld, len(names))
    culprits = [
        _culprit(ledger, name == place, excess_ms, seen, typical, total_ms)
        for (kind, _), place in names.items()
        if kind in CULPRIT_KINDS
        and total_ms > 0
        and by_name_ms[place] >= max(MIN_CULPRIT_MS, MIN_CULPRIT_SHARE * total_ms)
    ]
    foreign = ledger.of_kind(*CULPRIT_KINDS)
    foreign_ms = float(excess_ms[foreign].sum())
    phases_ms = weights @ np.diff(ledger.edges_ns) / NS_PER_MS
    phases_ms -= np.bincount(charges.phase[foreign], excess_ms[foreign], len(Phase))
    accounted = [Phase.GPU, Phase.BACKLOG, Phase.PRESENT]
    gpu_ms, backlog_ms, present_ms = phases_ms[accounted].tolist()
    elsewhere = ~np.isin(charges.phase, accounted)
    unseen_ms = float((ledger.path_ms[slow] - typical_ms)[~ledger.seen[slow]].sum()) / len(slow)
    return Blame(
        slow_signals=len(slow),
        typical_ms=typical_ms,
        excess_ms=total_ms,
        culprits=sorted(culprits, key=lambda culprit: -culprit.excess_ms),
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
) -> Culprit:
    charges = Charges(*(column[rows] for column in ledger.charges))
    excess_ms, charged_ms = excess_ms[rows], ledger.by_signal_ms(rows)
    delay_ms = charged_ms - charged_ms[typical].mean()
    part = delay_ms[slow] / np.maximum(ledger.path_ms[slow] - ledger.path_ms[typical].mean(), 1 / NS_PER_MS)
    delayed = slow[part >= min(DELAYING_SHARE, part.max())]
    each_ms = float(delay_ms[delayed].mean())
    met = delay_ms[charges.signal] >= DELAYING_SHARE * each_ms
    in_order = np.argsort(charges.signal[met])
    block = np.searchsorted(ledger.firsts, charges.signal[met][in_order], "right")
    ends_ms = charges.end_ns[met][in_order] / NS_PER_MS
    holder = ledger.holders[int(np.bincount(charges.holder, excess_ms).argmax())]
    return Culprit(
        kind=holder.kind,
        name=holder.name,
        excess_ms=float(excess_ms.sum()),
        share=float(excess_ms.sum()) / total_ms,
        signals=len(delayed),
        each_ms=each_ms,
        longest_ms=float(charged_ms.max()),
        period_ms=burst_period_ms(np.split(ends_ms, np.flatnonzero(np.diff(block)) + 1)),
        phase=Phase(int(np.bincount(charges.phase, excess_ms).argmax())).name.lower(),
        detail=holder.detail,
        **advice_on(holder.kind, holder.name)._asdict(),
    )
