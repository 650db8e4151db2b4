"""One swap chain's rows, in any column set, as the table that a result stores."""

import numpy as np

from framepath.errors import FramepathError
from framepath.importers.cells import MAX_DURATION_MS
from framepath.importers.clock import Fit, fit_clock
from framepath.importers.columns import DURATIONS
from framepath.importers.display import Screen, looking_ahead, looking_back
from framepath.importers.impossible import SLACK_MS, outlasting
from framepath.results.capture import CAPTURE_SERIES, CAPTURE_TABLES, SAMPLED_COLUMN
from framepath.results.marks import MISSING, NS_PER_MS, Floats, Ints, Mask, Table, empty_table

# The series that every column set states as they are, and their roles.
STATED = {
    "cpu_busy": "cpu_busy",
    "gpu_busy": "gpu_busy",
    "input_to_present": "input_to_present",
    "input_to_screen_time": "input_to_screen",
    "click_to_screen_time": "click_to_screen",
    "pc_latency": "pc_latency",
}
# The series that each role's impossible cells are counted under.
SERIES_OF = {role: series for series, role in STATED.items()} | {
    **dict.fromkeys(("between_presents", "cpu_wait"), "frame_time"),
    **dict.fromkeys(("between_displays", "displayed_time"), "display_interval"),
    **dict.fromkeys(("until_displayed", "display_latency"), "present_to_screen_time"),
}
MAX_CLOCK = 2.0**63
MS_PER_DAY = 86_400_000
FINE_CLOCK_MS = 0.1


class Frames:
    """`columns` is a Log's, cut down to one stream. It is put in time order, in place."""

    def __init__(self, columns: dict[str, Floats], clock_role: str | None, name: str) -> None:
        self.columns, self.name, self.clock_role = columns, name, clock_role or ""
        columns["clock"][np.abs(columns["clock"]) > MAX_CLOCK] = np.nan
        self.was_sorted = bool((np.diff(columns["clock"][self.own]) < 0).any())
        if self.was_sorted:
            order = np.argsort(columns["clock"], kind="stable")
            for role, values in columns.items():
                columns[role] = values[order]
        self.impossible: dict[str, Mask] = {}
        """By series, the rows with a cell that can't be true."""
        self.clock_agrees = False
        for role in columns.keys() & DURATIONS:
            values_ms = columns[role]
            self._rule_out(role, (values_ms < 0) | (values_ms > MAX_DURATION_MS))
            # PresentMon writes 0 for what it doesn't know. A wait of 0 is real: it sees only DirectX's.
            if role != "cpu_wait":
                values_ms[values_ms == 0] = np.nan
        columns["generated"][self._extra_displays()] = 1

    def __getitem__(self, role: str) -> Floats:
        return self.columns[role] if role in self.columns else np.full(len(self.columns["clock"]), np.nan)

    @property
    def own(self) -> Mask:
        """The rows that the game rendered, as against generated ones."""
        return np.asarray(self.columns["generated"] == 0)

    def table(self) -> tuple[Table, dict[str, Mask]]:
        """The table, and the rows with each fault, by the field of Capture that counts them."""
        own, rows = self.own, len(self.own)
        if not own.any():
            raise FramepathError(f"{self.name} holds generated frames alone. Import the unfiltered log.")
        frame_time_ms, after_gap, contradicted = np.full(rows, np.nan), *np.zeros((2, rows), bool)
        frame_time_ms[own], own_time_ms, after_gap[own], contradicted[own] = self._pace()
        next_own = np.minimum(np.cumsum(own) - own, len(own_time_ms) - 1)
        displayed, to_screen_ms, display_interval_ms, early = self._screen(own_time_ms[next_own])
        if (untimed := self.impossible.get("present_to_screen_time")) is not None:
            displayed[untimed & (displayed == 0) & (self["dropped"] != 1)] = MISSING
        table = {"time_ns": to_ns(own_time_ms[next_own])}
        derived_ms = {"frame_time": frame_time_ms, "present_to_screen_time": to_screen_ms}
        for series in CAPTURE_SERIES:
            if series == "display_interval":
                table[f"{series}_ns"] = to_ns(np.where(displayed == 0, np.nan, display_interval_ms))
            elif series == "animation_error":
                table[f"{series}_ns"] = self._animation_error_ns()
            else:
                values_ms = derived_ms[series] if series in derived_ms else self[STATED[series]]
                table[f"{series}_ns"] = to_ns(np.where(own & (values_ms > 0), values_ms, np.nan))
        faults = {"gaps": after_gap, "contradicted_rows": contradicted, "early_screen_times": early}
        table |= {"displayed": displayed, "generated": (~own).astype(np.int64)}
        for series in CAPTURE_SERIES.keys() - {"frame_time"}:
            table[f"{series}_ns"][self._count(series, outlasting(table, series))] = MISSING
        return table, faults

    def samples(self) -> tuple[Table, dict[str, Mask]]:
        """As `table`, for a log that has a row every so often."""
        clock_ms = self["clock"]
        table = empty_table(CAPTURE_TABLES["presents"], len(clock_ms))
        return table | {
            "time_ns": to_ns(clock_ms - clock_ms[0]),
            SAMPLED_COLUMN: to_ns(self["between_presents"]),
        }, {}

    def _count(self, series: str, rows: Mask) -> Mask:
        if rows.any():
            self.impossible[series] = self.impossible.get(series, rows) | rows
        return rows

    def _rule_out(self, role: str, rows: Mask) -> None:
        self.columns[role][self._count(SERIES_OF[role], rows)] = np.nan

    def _animation_error_ns(self) -> Ints:
        """An error of 0 is real, unless the column holds nothing else."""
        error_ms = np.abs(self["animation_error"])
        error_ms[self._count("animation_error", error_ms > MAX_DURATION_MS) | ~self.own] = np.nan
        return to_ns(error_ms if (error_ms > 0).any() else np.full(len(error_ms), np.nan))

    def _screen(self, time_ms: Floats) -> Screen:
        if "display_latency" in self.columns and "until_displayed" not in self.columns:
            if "between_presents" in self.columns:
                # CapFrameX stores FrameTime there, which ends when the Present call returns.
                time_ms = time_ms - self["between_presents"] + self["cpu_busy"]
            return looking_ahead(self["display_latency"], self["displayed_time"], self["cpu_busy"], time_ms)
        if not self.own.all() and "between_presents" in self.columns:
            time_ms = np.cumsum(np.nan_to_num(self._present_steps_ms()))
        dropped = self.columns.get("dropped")
        return looking_back(self["until_displayed"], self["between_displays"], dropped, time_ms)

    def _fit(self) -> tuple[Floats, Floats, Fit]:
        """The game's own rows: their frame times and clock steps as stated, and how those fit."""
        own, stated = self.own, "between_presents" in self.columns
        busy_ms, wait_ms = self["cpu_busy"][own], self["cpu_wait"][own]
        frame_time_ms = (
            self._between_own_presents() if stated else np.append(np.nan, wait_ms[:-1] + busy_ms[1:])
        )
        steps_ms = (busy_ms + wait_ms)[:-1] if self.clock_role.startswith("cpu_start") else frame_time_ms[1:]
        clock, in_ticks = self["clock"][own], self.clock_role.endswith("_ticks")
        fit = fit_clock(clock, steps_ms, in_ticks=in_ticks)
        if fit.impossible and fit.agrees:
            # A few wild cells are no reason to refuse the rows that do fit.
            mended = fit_clock(clock, steps_ms + fit.surplus_ms, in_ticks=in_ticks)
            fit = fit._replace(impossible=mended.impossible)
        return frame_time_ms, steps_ms, fit

    def _pace(self) -> tuple[Floats, Floats, Mask, Mask]:
        """The game's own rows: frame times, times, which follow a gap, and which contradict the clock."""
        own, stated = self.own, "between_presents" in self.columns
        clock = self["clock"][own]
        frame_time_ms, steps_ms, fit = self._fit()
        if self.clock_role.startswith("cpu_start") and fit.agrees and (fit.surplus_ms < -SLACK_MS).any():
            # The part of a step that is far longer than the whole would spoil the frame before it too.
            passed_ms = np.full(len(own), np.inf)
            passed_ms[np.flatnonzero(own)[:-1]] = steps_ms + fit.surplus_ms
            for role in "cpu_busy", "cpu_wait":
                self._rule_out(role, self[role] > passed_ms + SLACK_MS)
            frame_time_ms, steps_ms, fit = self._fit()
        self.clock_agrees = fit.agrees
        if self.was_sorted and not fit.agrees:
            raise FramepathError(
                f"{self.name} has rows that are not in time order, and no order fits their intervals. "
                "It may join several captures, or have lost its SwapChainAddress; import each original file."
            )
        if fit.impossible:
            raise FramepathError(
                f"{self.name} has frame times that add up to far more than its own clock says passed. "
                "A spreadsheet may have moved its decimal marks, or it may have lost its SwapChainAddress; "
                "import the original file."
            )
        surplus_ms = np.append(0, fit.surplus_ms)
        repeated = np.append(False, np.diff(clock) == 0) & (surplus_ms < 0)
        after_gap = (surplus_ms > 0) & np.append(False, ~np.isnan(steps_ms))
        contradicted = (surplus_ms < 0) & ~repeated
        by_clock_ms = np.where(contradicted, np.maximum(frame_time_ms + surplus_ms, 0), frame_time_ms)
        # A step between CPU starts spans two frames' parts, and a coarse clock gives no frame time.
        exact = stated and not self.clock_role.startswith("cpu_start") and fit.precision_ms <= FINE_CLOCK_MS
        frame_time_ms[contradicted] = by_clock_ms[contradicted] if exact else np.nan
        # A leap of over a day is a damaged cell, not time that passed.
        gap_ms = np.where((surplus_ms > 0) & (surplus_ms < MS_PER_DAY), surplus_ms, 0)
        advance_ms = np.where(repeated, 0, np.nan_to_num(by_clock_ms) + gap_ms)
        advance_ms[0] = 0
        # After a gap, the row above is not the previous frame, so its CPUWait is the wrong one.
        frame_time_ms[repeated if stated else repeated | after_gap] = np.nan
        return frame_time_ms, np.cumsum(advance_ms), after_gap, contradicted

    def _present_steps_ms(self) -> Floats:
        """Each row's time since the row above. A generated frame may share the game's present."""
        own, between_ms = self.own, self["between_presents"]
        clock_step = np.diff(self["clock"])
        shared = (np.diff(between_ms) == 0) & ~(clock_step > 0) & ~(own[1:] & own[:-1])
        shared |= (clock_step == 0) & np.isnan(between_ms[1:]) & ~own[1:]
        return np.where(np.append(False, shared), 0, between_ms)

    def _between_own_presents(self) -> Floats:
        """A generated frame with a present of its own splits the game's interval."""
        own_rows = np.flatnonzero(self.own)
        return np.add.reduceat(self._present_steps_ms()[: own_rows[-1] + 1], np.append(0, own_rows[:-1] + 1))

    def _extra_displays(self) -> Mask:
        """Rows that show another row's present again, whatever their FrameType: same start, and no work."""
        idle = np.isnan(self["cpu_busy"]) & ~(self["cpu_wait"] > 0) & np.isnan(self["gpu_busy"])
        if idle.all() or not idle.any():
            return np.zeros(len(idle), bool)
        clock = self["clock"]
        return idle & np.where(np.isnan(clock), self["cpu_wait"] == 0, np.isin(clock, clock[~idle]))


def to_ns(values_ms: Floats) -> Ints:
    known = np.abs(values_ms) < MAX_CLOCK / NS_PER_MS
    return np.where(known, np.rint(np.where(known, values_ms, 0) * NS_PER_MS).astype(np.int64), MISSING)
