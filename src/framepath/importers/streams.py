"""Chooses the swap chain to import. Intervals mean something only within one, or in one that follows it."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from framepath.errors import FramepathError, UsageError
from framepath.importers.cells import parse_address
from framepath.importers.log import Log
from framepath.results.capture import Stream

LISTED = 10
# A window that draws less than this beside the desktop is a clock or a dialogue, whatever its name.
MIN_GAME_ROWS, MIN_GAME_SHARE = 30, 0.01
# Swap chains that take turns this seldom replace one another. Two windows take turns every few frames.
MIN_ROWS_A_TURN = 20
MAX_JOINED = 50


def join_replaced(log: Log) -> list[Stream]:
    """The log's streams, where one that took another's place is part of it. Renumbers the rows in place.

    A game makes a new swap chain when its resolution changes, or when it leaves the full screen.
    """
    streams, numbers = list(log.streams), log.columns["stream"]
    by_process: dict[object, list[int]] = defaultdict(list)
    for number in sorted(range(len(streams)), key=lambda number: -streams[number].rows)[:MAX_JOINED]:
        if (stream := streams[number]).may_be_game and stream.swap_chain:
            by_process[stream.application if stream.process_id is None else stream.process_id].append(number)
    for first, *others in by_process.values():
        for other in others:
            rows = np.flatnonzero((numbers == first) | (numbers == other))
            if np.isfinite(clock := log.columns["clock"][rows]).all():
                rows = rows[np.argsort(clock, kind="stable")]
            if np.count_nonzero(np.diff(numbers[rows])) <= max(streams[other].rows / MIN_ROWS_A_TURN, 1):
                numbers[rows] = first
                streams[first] = replace(
                    streams[first], rows=len(rows), swap_chains=streams[first].swap_chains + 1
                )
                streams[other] = replace(streams[other], rows=0)
    return streams


def busiest_first(streams: list[Stream]) -> list[Stream]:
    """Without a spreadsheet's totals and notes, which have no process and no swap chain where frames do."""
    streams = [stream for stream in streams if stream.rows]
    named = [stream for stream in streams if stream.process_id is not None or stream.swap_chain]
    return sorted(named or streams, key=lambda stream: (-stream.rows, str(stream)))


def address_option(swap_chain: str) -> int:
    try:
        return parse_address(swap_chain)
    except ValueError:
        raise UsageError(
            f"--swap-chain {swap_chain} is not an address. Give a SwapChainAddress, such as 0x1F2A3B40."
        ) from None


def choose_stream(
    streams: list[Stream], name: str, process: str | None, address: int | None
) -> tuple[Stream, str]:
    """The stream, and its `Capture.chosen_by`."""
    ranked = busiest_first(streams)
    matching = [
        stream
        for stream in ranked
        if (process is None or _is_process(stream, process))
        and (address is None or (stream.swap_chain and parse_address(stream.swap_chain) == address))
    ]
    if not matching:
        asked = [] if process is None else [f"process {process}"]
        asked += [] if address is None else [f"swap chain 0x{address % 2**64:X}"]
        more = f" and {len(ranked) - LISTED} more" if len(ranked) > LISTED else ""
        raise FramepathError(
            f"{name} has no frames of {' with '.join(asked)}. "
            f"Choose from {'; '.join(map(str, ranked[:LISTED]))}{more}."
        )
    if len(matching) == 1:
        return matching[0], "only" if len(ranked) == 1 else "option"
    if games := likely_games(matching):
        return games[0], "only_game" if sum(stream.may_be_game for stream in matching) == 1 else "most_frames"
    return matching[0], "most_frames"


def likely_games(ranked: list[Stream]) -> list[Stream]:
    """Of streams that come busiest first, those that could be the game, the likeliest first."""
    enough_rows = max(MIN_GAME_ROWS, MIN_GAME_SHARE * ranked[0].rows)
    games = (stream for stream in ranked if stream.may_be_game and stream.rows >= enough_rows)
    return sorted(games, key=lambda stream: stream.is_companion)


def _is_process(stream: Stream, process: str) -> bool:
    def stem(program: str) -> str:
        return program.strip().casefold().removesuffix(".exe")

    names = (stream.application, stream.process_id)
    return stem(process) in [stem(str(name)) for name in names if name is not None]
