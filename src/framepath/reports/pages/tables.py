"""The tables that several kinds of page have: times with their percentiles, and a record's facts."""

from collections.abc import Callable, Mapping

from framepath.analysis.distribution import Distribution
from framepath.reports.page import Cell, Form, Table
from framepath.reports.pages.names import fact_name, stage_name
from framepath.reports.text import ms

STATISTICS = {
    "mean": Cell("average", key="mean"),
    "p50": Cell("typical", key="p50"),
    "p90": Cell("slowest 10%", key="p90"),
    "p95": Cell("slowest 5%", key="p95"),
    "p99": Cell("slowest 1%", key="p99"),
    "p99_9": Cell("slowest 0.1%", key="p99.9"),
    "max": Cell("worst", key="max"),
}


def times_table(
    heading: str,
    times: Mapping[str, Distribution],
    meanings: Mapping[str, str],
    why_missing: Callable[[str], str],
    mode: str = "",
) -> Table:
    def figures(key: str, each: Distribution) -> list[str | Cell]:
        if not each.count:
            return [Cell(why_missing(key), "quiet")]
        return [*(ms(each.statistic_ms(name)) for name in STATISTICS), str(each.count), str(each.missing)]

    return Table(
        [f"{heading}, ms", *STATISTICS.values(), "samples", "missing"],
        [
            [Cell(stage_name(key, mode), "", meanings[key], key), *figures(key, each)]
            for key, each in times.items()
        ],
        range(1, 10),
        spare=(4, 9, 3, 8, 6),
        note="A figure with fewer than five samples beyond it is left out (-).",
    )


def fact_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {fact_text(each)}" for name, each in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(fact_text, value)) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def record_table(
    title: str, record: Mapping[str, object], absent: str = "Not reported", forms: Form = Form.HTML
) -> Table:
    unknown = ", ".join(fact_name(name) for name, value in record.items() if value is None)
    rows = [[fact_name(name), fact_text(value)] for name, value in record.items() if value is not None]
    note = f"{absent}: {unknown}." if unknown else ""
    return Table([], rows, title=title, note=note, half=True, forms=forms)
