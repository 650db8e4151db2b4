"""A pacing experiment's answer, as a sentence and as --json prints it."""

from framepath.analysis.names import capitalized
from framepath.analysis.pacing.choice import KEPT_FPS_SHARE, PacingSide
from framepath.analysis.pacing.summary import PacingSummary
from framepath.analysis.public import Json
from framepath.reports.verdict.keys import experiment_json

MODE_NAMES = {"immediate": "V-Sync off", "mailbox": "mailbox mode", "fifo": "V-Sync on"}
# A cap that leaves frames queueing for more than this share of a frame owes part of its gain to their limit.
QUEUE_SHARE = 0.2


def lag_text(value_ms: float) -> str:
    return f"{value_ms:.{0 if value_ms >= 9.95 else 1}f} ms"


def in_flight(side: PacingSide) -> str:
    count = side.game.frames_in_flight
    return f"{count} frame{'' if count == 1 else 's'} in flight"


def limits_the_queue(side: PacingSide, reference: PacingSide) -> bool:
    """Whether its frames in flight matter, beside any cap."""
    queueing = side.cap is None or (side.game.queue_ms or 0) > QUEUE_SHARE * 1000 / side.fps
    return queueing and side.game.frames_in_flight != reference.game.frames_in_flight


def setting_text(side: PacingSide, reference: PacingSide) -> str:
    """What to change, such as "cap at 116 FPS"."""
    steps = [f"cap at {side.cap} FPS"] if side.cap else []
    steps += [f"allow {in_flight(side)}"] if limits_the_queue(side, reference) else []
    if side.present_mode != reference.present_mode:
        steps.append(f"play with {MODE_NAMES.get(side.present_mode or '', side.present_mode)}")
    return ", and ".join(steps) or f"use {side.name}"


def trade_text(side: PacingSide, reference: PacingSide) -> str:
    """Such as "13 ms less lag, for 3% fewer frames"."""
    gain_ms, lost = reference.latency_ms - side.latency_ms, round(100 * (1 - side.fps / reference.fps))
    lag = f"{lag_text(abs(gain_ms))} {'less' if gain_ms >= 0 else 'more'} lag"
    if lost == 0:
        return f"{lag}, at the same frame rate"
    return f"{lag}, for {lost}% fewer frames" if lost > 0 else f"{lag}, and {-lost}% more frames"


def pacing_headline(summary: PacingSummary) -> str:
    if not summary.sides:
        return "No latency was measured." if summary.rounds else "No round is finished yet."
    (outcome, side), reference = summary.choice, summary.sides[0]
    if side is None:
        return "These rounds can't tell which setting has the least lag."
    if outcome == "gain":
        return f"{capitalized(setting_text(side, reference))}: {trade_text(side, reference)}."
    if reference.game.limited_by == "cpu":
        return f"No cap helps: the CPU holds the rate at {reference.fps:.0f} FPS, so frames don't queue."
    return f"No cap helps: nothing that keeps {KEPT_FPS_SHARE:.0%} of the frames has less lag."


def pacing_json(summary: PacingSummary) -> Json:
    """An experiment's keys, of which those that rank the sides follow this decision."""
    chosen, synced = summary.choice.side, summary.with_v_sync and summary.with_v_sync.side
    return experiment_json(summary) | {
        "headline": pacing_headline(summary),
        "ranked_by": summary.figure.key if summary.sides else None,
        "ranking": [side.name for side in summary.ranking],
        "best": [chosen.name] if chosen else [],
        "outcome": summary.choice.outcome,
        "recommended": chosen and _side_json(chosen),
        "with_v_sync": synced and _side_json(synced),
        "points": [_side_json(side) for side in summary.sides],
    }


def _side_json(side: PacingSide) -> Json:
    return {
        "side": side.name,
        "fps_cap": side.cap,
        "frames_in_flight": side.game.frames_in_flight,
        "just_in_time": side.game.just_in_time,
        "present_mode": side.present_mode,
        "fps": side.fps,
        "latency_ms": side.latency_ms,
        "latency_p99_ms": side.slowest_ms,
    }
