"""Charges each stutter's extra time, against the frames before it, and keeps what the answer needs."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from framepath.findings.stutters import FRAMES_DO_NOT_FIT
from framepath.results.marks import NS_PER_MS, NS_PER_S, Ints, Table
from framepath.results.records import Block
from framepath.results.trace import (
    ANOTHER_PROGRAM,
    CROWDED,
    CULPRIT_KINDS,
    DISK,
    GAME,
    GPU,
    MAX_STUTTERS,
    PROCESS,
    RAN,
    STUTTER_CHARGES,
    STUTTER_SPANS,
    STUTTER_TABLES,
    UNNAMED_THREAD,
    BlockTrace,
    Holder,
)
from framepath.tracing.activity import Activity, Numbering
from framepath.tracing.game.path import FrameFollower
from framepath.tracing.game.presenter import LoggedFrames, Presenter, find_presenter
from framepath.tracing.game.readers import Census
from framepath.tracing.game.spool import Spool
from framepath.tracing.path import NOBODYS, UNSEEN, PathSpan
from framepath.tracing.tracer.protocol import TraceError

MAX_MISFITS_IN_A_ROW = 20
FIT_FRAMES, FIT_REACH_NS = 50, 3 * NS_PER_S // 2
TYPICAL_FRAMES = 5
# A thread's state is known from its last switch, which may be this long before a frame.
LOOKBACK_NS = 100 * NS_PER_MS
# Of a stutter's extra time. Whoever added less is stored without a name.
NAMED_SHARE = 0.1
MAX_SPANS = 40
# One holder's spans are drawn as one across a break shorter than this share of the frame.
BREAK_SHARE = 0.005
OTHERS, FRAMEPATH = Holder(PROCESS, ANOTHER_PROGRAM), Holder(PROCESS, "framepath")
POOL_NUMBER = re.compile(r"\d+$")


class Stutter(NamedTuple):
    row: int
    extra_ns: int
    """Over the frames around it."""


class Charged(NamedTuple):
    extra_ns: dict[Holder, int]
    spans: list[PathSpan]
    """Their times count back from the frame's end."""


class GameTrace(NamedTuple):
    spool: Spool
    census: Census
    game_processes: Collection[int]
    """Those that may be the one which presents."""
    own_processes: Collection[int] = ()


class Examiner:
    def __init__(self, trace: GameTrace) -> None:
        self.trace, self.census = trace, trace.census
        self.presenter: Presenter | None = None
        self.pools = cache(self._list_pools)
        self.misfits_in_a_row = self.misfits = self.fits = 0

    def examine(
        self, frames: LoggedFrames, row: int, extra_ns: int, unusual: Collection[int]
    ) -> Charged | None:
        """`row` and `unusual` are rows of `frames`. None where the trace does not show that frame."""
        before = range(row - 1, max(row - 4 * TYPICAL_FRAMES, 0), -1)
        typical = [at for at in before if at not in unusual][:TYPICAL_FRAMES]
        after = range(row + 1, min(row + 4 * TYPICAL_FRAMES, len(frames.time_ns)))
        typical = typical or [at for at in after if at not in unusual][:TYPICAL_FRAMES]
        if not row or not typical:
            return None
        shown_ns = frames.time_ns[min(row, *typical) - 1 : max(row, *typical) + 1]
        since_ns, until_ns = (
            int(shown_ns[0]) + frames.least_offset_ns,
            int(shown_ns[-1]) + frames.most_offset_ns,
        )
        if self.trace.spool.hides(since_ns, until_ns):
            return Charged({UNSEEN: extra_ns}, [])
        follower = self._follower(shown_ns)
        if not follower and self.misfits_in_a_row < MAX_MISFITS_IN_A_ROW:
            self.presenter = self._fit(frames, row)
            follower = self._follower(shown_ns)
        if not follower or not self.presenter:
            self.misfits, self.misfits_in_a_row = self.misfits + 1, self.misfits_in_a_row + 1
            return None
        self.fits, self.misfits_in_a_row = self.fits + 1, 0
        thread, ends_ns = self.presenter.thread, frames.time_ns + self.presenter.offset_ns
        usual_ns = Counter[Holder]()
        for at in typical:
            usual_ns += _totals(follower.frame(thread, int(ends_ns[at - 1]), int(ends_ns[at]), np.inf))
        spans = follower.frame(thread, int(ends_ns[row - 1]), int(ends_ns[row]), extra_ns / 2)
        added_ns = {holder: ns - usual_ns[holder] // len(typical) for holder, ns in _totals(spans).items()}
        if max(added_ns, key=added_ns.__getitem__).kind == GAME:
            crowded_ns = follower.crowding_ns(int(ends_ns[row - 1]), int(ends_ns[row]), extra_ns / 2)
            added_ns[Holder(CROWDED)] = crowded_ns if crowded_ns >= extra_ns / 2 else 0
        return _reduced(added_ns, spans, extra_ns)

    def _fit(self, frames: LoggedFrames, row: int) -> Presenter | None:
        time_ns, spool = frames.time_ns, self.trace.spool
        near_ns = time_ns[max(row - FIT_FRAMES, 0) : row + FIT_FRAMES]
        reached = (near_ns > time_ns[row - 1] - FIT_REACH_NS) & (near_ns < time_ns[row] + FIT_REACH_NS)
        for start_ns, end_ns in spool.gaps:
            reached &= (near_ns + frames.most_offset_ns < start_ns) | (
                near_ns + frames.least_offset_ns > end_ns
            )
        near_ns, at_ns = near_ns[reached], int(time_ns[row]) + frames.likely_offset_ns
        return find_presenter(
            spool.between(int(near_ns[0]) + frames.least_offset_ns, int(near_ns[-1]) + frames.most_offset_ns),
            frames._replace(time_ns=near_ns),
            lambda thread: self.census.processes.at(thread, at_ns) in self.trace.game_processes,
        )

    def _follower(self, shown_ns: Ints) -> FrameFollower | None:
        """None unless the presenter was running at every one of these frames."""
        if not self.presenter:
            return None
        spool, ends_ns = self.trace.spool, shown_ns + self.presenter.offset_ns
        if not (cpus := spool.between(int(ends_ns[0]) - LOOKBACK_NS, int(ends_ns[-1]))):
            return None
        # A thread's id is not reused within a few frames, and by their end each new thread is known.
        census, at_ns = self.census, int(ends_ns[-1])
        game = census.processes.at(self.presenter.thread, at_ns)

        @cache
        def identify(thread: int, note: int | None) -> Holder:
            if (process := census.processes.at(thread, at_ns)) == game:
                name = census.thread_names.at(thread, at_ns) or UNNAMED_THREAD
                pool = POOL_NUMBER.sub("*", name)
                return Holder(GAME, pool if pool in self.pools(game) else name, RAN)
            return FRAMEPATH if process in self.trace.own_processes else census.holder_of(thread, at_ns, note)

        sources = list(spool.sources.places)
        follower = FrameFollower(Activity(cpus, sources, [], 0, lambda t, _, note: identify(t, note), False))
        return follower if follower.schedule.runs_at(self.presenter.thread, ends_ns).all() else None

    def _list_pools(self, game: int | None) -> set[str]:
        """The names that its threads share but for a number."""
        threads = (tid for tid, entries in self.census.processes.entries.items() if entries[-1][1] == game)
        names = {name for thread in threads for _, name in self.census.thread_names.entries.get(thread, ())}
        return {
            pool for pool, count in Counter(POOL_NUMBER.sub("*", name) for name in names).items() if count > 1
        }


def _totals(spans: list[PathSpan]) -> Counter[Holder]:
    totals = Counter[Holder]()
    for span in spans:
        totals[span.holder] += span.end_ns - span.start_ns
    return totals


def _reduced(added_ns: dict[Holder, int], spans: list[PathSpan], extra_ns: int) -> Charged:
    by_name_ns = Counter[tuple[str, str]]()
    for holder, ns in added_ns.items():
        by_name_ns[holder.kind, holder.name] += ns

    def stored(holder: Holder) -> Holder:
        outsider = holder.kind in CULPRIT_KINDS and holder.kind not in (GAME, DISK, GPU)
        return (
            OTHERS if outsider and by_name_ns[holder.kind, holder.name] < NAMED_SHARE * extra_ns else holder
        )

    kept_ns = Counter[Holder]()
    for holder, ns in added_ns.items():
        kept_ns[stored(holder)] += ns
    end_ns, merged = spans[-1].end_ns, list[PathSpan]()
    break_ns = BREAK_SHARE * (end_ns - spans[0].start_ns)
    latest: dict[Holder, int] = {}
    for since_ns, until_ns, cpu, holder in spans:
        span = PathSpan(since_ns - end_ns, until_ns - end_ns, cpu, stored(holder))
        at = latest.get(span.holder, len(merged))
        if (
            at < len(merged)
            and span.start_ns - merged[at].end_ns < break_ns
            and merged[at].holder == span.holder
        ):
            merged[at:] = [merged[at]._replace(end_ns=span.end_ns)]
        else:
            latest[span.holder] = len(merged)
            merged.append(span)
    drawn = [span for span in merged if span.holder != NOBODYS and span.end_ns - span.start_ns >= break_ns]
    longest = sorted(drawn, key=lambda span: span.start_ns - span.end_ns)[:MAX_SPANS]
    return Charged(dict(+kept_ns), sorted(longest, key=lambda span: span.start_ns))


def add_stutters(
    block: Block, trace: GameTrace, logs: Sequence[LoggedFrames], stutters: Sequence[Stutter]
) -> BlockTrace:
    """Adds the tables, and gives their record. `logs` hold a time for each of the block's rows, in order."""
    time_ns = block.tables["presents"]["time_ns"]
    firsts = np.cumsum([0, *(len(log.time_ns) for log in logs)])
    if firsts[-1] != len(time_ns):
        raise TraceError(FRAMES_DO_NOT_FIT)
    examiner, holders = Examiner(trace), Numbering()
    rows: dict[str, list[tuple[int, ...]]] = {STUTTER_CHARGES: [], STUTTER_SPANS: []}
    chosen = sorted(sorted(stutters, key=lambda stutter: -stutter.extra_ns)[:MAX_STUTTERS])
    for first, log in zip(firsts.tolist(), logs, strict=False):
        examiner.presenter = None
        unusual = {stutter.row - first for stutter in stutters}
        for row, extra_ns in chosen:
            within = 0 <= row - first < len(log.time_ns)
            if within and (charged := examiner.examine(log, row - first, extra_ns, unusual)):
                end_ns = int(time_ns[row])
                rows[STUTTER_CHARGES] += [(end_ns, holders(one), ns) for one, ns in charged.extra_ns.items()]
                rows[STUTTER_SPANS] += [
                    (end_ns, end_ns + span.start_ns, end_ns + span.end_ns, span.cpu, holders(span.holder))
                    for span in charged.spans
                ]
    if examiner.misfits > examiner.fits:
        # The few that fitted may have done so by chance.
        raise TraceError(FRAMES_DO_NOT_FIT)
    block.tables |= {name: _table(STUTTER_TABLES[name], table) for name, table in rows.items()}
    return BlockTrace(lost_events=trace.census.lost_events, holders=list(holders.places))


def _table(columns: Sequence[str], rows: list[tuple[int, ...]]) -> Table:
    return dict(zip(columns, np.array(rows, np.int64).reshape(-1, len(columns)).T.copy(), strict=True))
