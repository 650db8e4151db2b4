"""Follows a game's frame from one present to the next, through whichever thread the presenter waited for."""

import re
from collections.abc import Iterator

import numpy as np

from framepath.findings.culprits import is_graphics, is_storage
from framepath.results.marks import MISSING
from framepath.results.trace import ASLEEP, DISK, GAME, GPU, PROCESS, SLEPT, STOPPED, WHOLE_GAME, Holder
from framepath.tracing.activity import IDLE, NOBODY, Activity, Wait
from framepath.tracing.path import NOBODYS, UNSEEN, PathSpan
from framepath.tracing.schedule import READY, RUNNING, SLEEPING, ThreadSchedule, ThreadStretch

# A presenter may wait for a render thread, that for the main thread, and that for a chain of jobs.
MAX_WAKERS = 8
BETWEEN_READS_NS = 300_000
TIMERS = re.compile(r"local_timer|arch_timer|(HR)?TIMER")
THE_DISK, THE_GPU = Holder(DISK, "disk"), Holder(GPU, "GPU")


class FrameFollower:
    """`activity.holder_of` gives the game's own threads the kind GAME."""

    def __init__(self, activity: Activity) -> None:
        self.activity, self.schedule = activity, ThreadSchedule(activity)

    def frame(self, presenter: int, start_ns: int, end_ns: int, long_wait_ns: float) -> list[PathSpan]:
        """A program that makes a woken thread wait `long_wait_ns` is charged from when it took the CPU."""
        spans: list[PathSpan] = []
        for span in self._follow(presenter, start_ns, end_ns, long_wait_ns, 0):
            while spans and spans[-1].start_ns >= span.start_ns:
                spans.pop()
            if spans and spans[-1].end_ns > span.start_ns:
                spans[-1] = spans[-1]._replace(end_ns=span.start_ns)
            spans.append(span)
        return spans

    def crowding_ns(self, start_ns: int, end_ns: int, least_ns: float) -> int:
        """The longest that outsiders kept any thread of the game from a CPU that they held for `least_ns`.

        A thread that spins or polls is woken by nobody, so the path misses the thread that it waits for.
        """
        longest_ns = 0
        for number, cpu in self.schedule.cpus.items():
            time_ns, _, new, _ = cpu.events.switches
            held_ns = np.diff(np.clip(time_ns, start_ns, end_ns))
            threads = np.unique(new[new != IDLE]).tolist()
            ours = [
                thread for thread in threads if self.activity.holder_of(thread, end_ns, None).kind == GAME
            ]
            outsiders_ns = np.append(0, np.cumsum(held_ns * ~np.isin(new[:-1], [IDLE, *ours])))
            for thread in ours if outsiders_ns[-1] >= least_ns else ():
                stretches = self.schedule.stretches(thread, start_ns, end_ns)
                queued_ns = [one[:2] for one in stretches if one.state == READY and one.cpu == number]
                edges_ns = np.clip(time_ns, start_ns, end_ns)
                waited_ns = np.diff(np.interp(np.reshape(queued_ns, (-1, 2)), edges_ns, outsiders_ns)).sum()
                longest_ns = max(longest_ns, int(waited_ns))
        return longest_ns

    def _holder(self, thread: int, cpu: int, time_ns: int) -> Holder:
        return self.activity.holder_of(thread, time_ns, self.schedule.note(thread, cpu, time_ns))

    def _follow(
        self, thread: int, start_ns: int, end_ns: int, long_wait_ns: float, wakers: int
    ) -> Iterator[PathSpan]:
        asleep_since_ns, awaited = None, None
        for stretch in self.schedule.stretches(thread, start_ns, end_ns):
            since_ns, until_ns = max(start_ns, stretch.start_ns), min(end_ns, stretch.end_ns)
            if stretch.cpu not in self.schedule.cpus:
                yield PathSpan(since_ns, until_ns, MISSING, UNSEEN)
            elif stretch.state in (RUNNING, READY):
                if stretch.state == READY and asleep_since_ns is not None:
                    since_ns = max(self._taken_at_ns(stretch, long_wait_ns), asleep_since_ns)
                # In a run of small reads, the moments between the waits are part of the reading.
                reading = awaited == THE_DISK and stretch.end_ns - stretch.start_ns < BETWEEN_READS_NS
                for span in self._on_cpu(stretch.cpu, since_ns, until_ns):
                    own = span.holder.kind in (GAME, ASLEEP) or is_storage(span.holder)
                    yield span._replace(holder=THE_DISK) if reading and own else span
            elif stretch.state != SLEEPING:
                yield PathSpan(since_ns, until_ns, MISSING, UNSEEN)
            elif awaited := self._awaited(thread, stretch, wakers):
                yield PathSpan(since_ns, until_ns, MISSING, awaited)
            else:
                yield from self._follow(stretch.waker, since_ns, until_ns, long_wait_ns, wakers + 1)
            asleep_since_ns = since_ns if stretch.state == SLEEPING else None

    def _taken_at_ns(self, queued: ThreadStretch, long_wait_ns: float) -> int:
        time_ns, _, new, _ = self.schedule.cpus[queued.cpu].events.switches
        after = int(time_ns.searchsorted(queued.start_ns, "right"))
        if (
            not 0 < after < len(time_ns)
            or min(time_ns[after], queued.end_ns) - queued.start_ns < long_wait_ns
        ):
            return queued.start_ns
        thread = int(new[after - 1])
        foreign = thread != IDLE and self._holder(thread, queued.cpu, queued.start_ns).kind != GAME
        return int(time_ns[after - 1]) if foreign else queued.start_ns

    def _on_cpu(self, cpu: int, start_ns: int, end_ns: int) -> Iterator[PathSpan]:
        for piece in self.schedule.cpus[cpu].pieces(start_ns, end_ns):
            if piece.source != NOBODY:
                holder = self.activity.sources[piece.source]
            elif piece.thread == NOBODY:
                holder = UNSEEN
            elif piece.thread == IDLE:
                # No wake from idle is as long as a stutter: a hypervisor or a CPU quota held the thread back.
                holder = NOBODYS
            else:
                holder = self._holder(piece.thread, cpu, piece.start_ns)
            yield PathSpan(piece.start_ns, piece.end_ns, cpu, holder)

    def _awaited(self, thread: int, sleep: ThreadStretch, wakers: int) -> Holder | None:
        """What a thread slept for, or None if that is the thread which woke it."""
        sleeper, wait = (
            self._holder(thread, sleep.cpu, sleep.end_ns),
            self.schedule.wait(thread, sleep.start_ns),
        )
        in_game = sleeper.kind == GAME
        if wait == Wait.STOPPED:
            return Holder(GAME, WHOLE_GAME, STOPPED) if in_game else Holder(PROCESS, sleeper.name, STOPPED)
        slept = Holder(GAME, sleeper.name, SLEPT) if in_game else NOBODYS
        if wait == Wait.TIMED:
            return slept
        if sleep.waker == NOBODY:
            (piece,) = self.schedule.cpus[sleep.cpu].pieces(sleep.end_ns, sleep.end_ns + 1)
            waker = NOBODYS if piece.source == NOBODY else self.activity.sources[piece.source]
            if TIMERS.fullmatch(waker.name):
                # A driver that polls its hardware sleeps on a timer too, but uninterruptibly.
                return NOBODYS if wait == Wait.BLOCKED else slept
        else:
            waker = self._holder(sleep.waker, sleep.cpu, sleep.end_ns)
        if is_graphics(waker):
            return THE_GPU
        if is_storage(waker) or (sleep.waker == NOBODY and wait == Wait.BLOCKED):
            return THE_DISK
        # Another program, such as the X server, is woken by many that have nothing to do with the game.
        followed = sleep.waker != NOBODY and wakers < MAX_WAKERS and (in_game or waker.kind == GAME)
        return None if followed else NOBODYS
