import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.actions import GetPresentMon
from framepath.cli.options import AsJson
from framepath.errors import UsageError
from framepath.reports.text import console, print_json, printable

if TYPE_CHECKING:
    from framepath.session.doctor import Diagnosis, GpuClockFound

CLOCK_METHODS = {
    "driver": "by the driver",
    "per_frame": "after every frame, as it stops while idle",
    "bracketed": "by brackets",
}


def doctor(
    as_json: AsJson = False,
    install: Annotated[
        bool, typer.Option("--install-presentmon", help="Download PresentMon from its makers (Windows).")
    ] = False,
) -> None:
    """Say what a run can measure here, what is missing, and how to get it."""
    from rich.table import Table

    from framepath.analysis.public import as_json as plain_json
    from framepath.cli.progress import progress_bar
    from framepath.presentmon import program as presentmon_program
    from framepath.session.doctor import diagnose

    if install and sys.platform != "win32":
        raise UsageError("PresentMon is for Windows. Here, ScreenTime comes from the compositor or driver.")
    if install:
        print(f"PresentMon is in {printable(str(presentmon_program.install()))}.", file=sys.stderr)
    with progress_bar() as tell:
        found = diagnose(tell)
    if as_json:
        print_json(plain_json(found))
    else:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for name, text in (*_machine(found), ("", ""), *_forecast(found)):
            table.add_row(name, printable(text))
        console().print(table)
    if not found.can_measure:
        raise typer.Exit(1)


def _machine(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    system = found.system
    yield "framepath", found.framepath_version
    if system.os:
        yield "System", _joined(system.os, system.kernel, system.wine and f"under Wine {system.wine}")
        yield "CPU", _joined(system.cpu, f"{system.logical_cpus} threads")
        yield "Timer", _joined(system.timer, system.clock_source and f"clock {system.clock_source}")
    for adapter in found.adapters:
        text = _joined(adapter.name, adapter.kind, adapter.driver, adapter.default and "the default")
        yield f"{adapter.backend} adapter {adapter.index}", text
    if found.gpu_clock:
        yield "GPU clock", _clock(found.gpu_clock)
    if display := found.display:
        mode = found.present_mode and f"present mode {found.present_mode}"
        yield "Display", _joined(display.session_type, display.compositor, mode)
    for monitor in found.monitors:
        rate = monitor.refresh_hz and f"{monitor.refresh_hz:.4g} Hz"
        yield f"Monitor {monitor.index}", _joined(monitor.name, f"{monitor.width}×{monitor.height}", rate)


def _clock(clock: "GpuClockFound") -> str:
    matched = None
    if clock.method and clock.uncertainty_ms is not None:
        matched = (
            f"matched to the CPU's {CLOCK_METHODS[clock.method]}, to {1000 * clock.uncertainty_ms:.1f} µs"
        )
    return _joined(f"{clock.period_ns:g} ns a tick", f"{clock.valid_bits} bits", matched)


def _forecast(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    yield "PC Score", "Yes." if found.score.expected else f"No. {found.score.reason}"
    source = found.display.source if found.display and found.can_measure else None
    version = f" {found.presentmon_version}" if source == "presentmon" and found.presentmon_version else ""
    yield "Time to screen", f"Yes, from {source}{version}." if source else "No."
    for name, ability in ("Causes of spikes", found.tracing), ("Recording games", found.recording):
        answer = {"ready": "Yes. ", "unavailable": "No. "}.get(ability.status, "")
        yield name, answer + ability.detail
    for message in [item.message for item in found.missing] or ["Nothing."]:
        yield "Missing", message
    if sys.platform == "win32" and not found.presentmon_version:
        yield "To get PresentMon", GetPresentMon().hint


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)
