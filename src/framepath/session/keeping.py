"""Saves a run as it grows. No state of its file names a bystander, or trusts an unchecked ScreenTime."""

from msgspec.structs import replace

from framepath.analysis.causes.bystanders import block_with_names, keep_names, needed_names
from framepath.results.reader import load
from framepath.results.records import Block, Result
from framepath.results.trace import SPANS_TABLE
from framepath.results.writer import ResultWriter, save

# Until the run ends its answer is unknown. A killed run keeps the names of those that took this long at once.
LONG_SPAN_NS = 500_000
UNCHECKED = "The run stopped before PresentMon could tell of lost events. Let a run finish."


def without_bystanders(result: Result) -> Result:
    """For a run that has ended, and still has its marks."""
    return keep_names(result, needed_names(result)) if _is_traced(result) else result


def commit(writer: ResultWriter, result: Result, *, again_from: int | None = None) -> None:
    """Blocks that are already in the file may have given up their tables."""
    shown = result.presentation
    if shown.source == "presentmon" and shown.status == "ok" and not result.complete:
        shown = replace(shown, status="unavailable", reason=UNCHECKED, presentmon_mode=None)
        result = replace(result, presentation=shown)
    if not _is_traced(result):
        writer.commit(result, again_from=again_from)
        return
    blocks = [block_with_names(block, _took_long(block)) for block in result.blocks]
    writer.commit(replace(result, blocks=blocks), again_from=again_from)
    if result.complete or result.stop_reason:
        stored = load(writer.path).blocks
        blocks = [replace(named, tables=one.tables) for named, one in zip(result.blocks, stored, strict=True)]
        # As a new file, since SQLite leaves replaced records in its free pages.
        save(without_bystanders(replace(result, blocks=blocks)), writer.path, force=True)


def _is_traced(result: Result) -> bool:
    return any(block.trace for block in result.blocks)


def _took_long(block: Block) -> set[str]:
    if not block.trace or not (spans := block.tables.get(SPANS_TABLE)):
        return set()
    places = spans["holder"][spans["end"] - spans["start"] >= LONG_SPAN_NS]
    return {block.trace.holders[place].name for place in set(places.tolist())}
