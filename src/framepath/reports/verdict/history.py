"""A history's steps in words, and as JSON."""

from datetime import UTC, datetime

from framepath.analysis.figures import MS
from framepath.analysis.history.series import ChangedFact, HistoryStep, Move, Point, Series
from framepath.analysis.history.summary import History
from framepath.analysis.names import capitalized, listed, series_name
from framepath.analysis.public import Json, as_json
from framepath.reports.pages.names import duration, fact_name, value_text

MAX_FACTS = 4
FACT_NAMES = {
    "system.os": "operating system",
    "system.hags": "GPU scheduling setting",
    "framepath_version": "version of framepath",
}
DELAY = "settings.inject_ms."


def _size(move: Move) -> str:
    size = abs(move.after - move.before)
    return duration(size) if move.figure.unit is MS else value_text(size, move.figure)


def moved(move: Move) -> str:
    return f"{move.figure.phrase} {'rose' if move.after > move.before else 'fell'} by {_size(move)}"


def fact_phrase(changed: ChangedFact) -> str:
    name = FACT_NAMES.get(changed.fact) or fact_name(changed.fact)
    if changed.fact.startswith(DELAY):
        name = f"delay added to {series_name(changed.fact.removeprefix(DELAY))}, in ms,"
    return f"the {name} went from {changed.before} to {changed.after}"


def step_text(step: HistoryStep, series: Series) -> str:
    """It names the other side of a trade too."""
    lead, points = step.moves[0], series.points
    stage = f", in {series_name(lead.stage, lead.figure.mode)}" if lead.stage else ""
    said = [f"{moved(lead)} between {points[lead.first].name} and {points[lead.last].name}{stage}"]
    said += [f"but {moved(move)}" for move in step.moves if move.worse != lead.worse][:1]
    for each in step.facts[:MAX_FACTS]:
        said.append(fact_phrase(each) + ("" if each.place == lead.last else f" at {points[each.place].name}"))
    if len(step.facts) > MAX_FACTS:
        said.append(f"other facts changed too: {len(step.facts) - MAX_FACTS}")
    return " ".join(f"{capitalized(each)}." for each in said)


def also_text(step: HistoryStep) -> str:
    return f"{capitalized(listed([moved(move) for move in step.moves[1:]]))}." if step.moves[1:] else ""


def drift_text(move: Move, series: Series) -> str:
    first, last = series.points[move.first].name, series.points[move.last].name
    way = "up" if move.after > move.before else "down"
    return f"{capitalized(move.figure.phrase)} drifted {way} slowly, by {_size(move)} from {first} to {last}."


def history_json(history: History) -> Json:
    return as_json(
        {
            "kind": "history",
            "name": history.name,
            "threshold": str(history.threshold),
            "gate": history.gate._asdict() | {"exit_code": history.gate.exit_code},
            "series": list(map(_series, history.series)),
            "skipped": history.unreadable,
            "warnings": history.warnings,
        }
    )


def _series(series: Series) -> Json:
    def described(move: Move) -> Json:
        unit = move.figure.unit.suffix
        return {
            "figure": move.figure.key,
            "from": series.points[move.first].name,
            "to": series.points[move.last].name,
            "index": move.last,
            f"before{unit}": move.before,
            f"after{unit}": move.after,
            f"delta{unit}": move.after - move.before,
            "worse": move.worse,
            "stage": move.stage,
        }

    def step(each: HistoryStep) -> Json:
        facts = [{"fact": f.fact, "before": f.before, "after": f.after, "index": f.place} for f in each.facts]
        own = {"text": step_text(each, series), "facts": facts, "figures": list(map(described, each.moves))}
        return described(each.moves[0]) | own

    places = range(len(series.points))
    return {
        "identity": {name: value for name, value in series.identity.items() if value != "none"},
        "points": list(map(_point, series.points)),
        "figures": {track.figure.key: list(map(track.values.get, places)) for track in series.tracks},
        "steps": list(map(step, series.steps)),
        "drifts": [described(move) for track in series.tracks for move in track.drifts],
        "outliers": [described(move) for track in series.tracks for move in track.bad],
    }


def _point(point: Point) -> Json:
    time_s = point.runs[0].time_s
    time = None if time_s is None else datetime.fromtimestamp(max(time_s, 0), UTC).isoformat()
    return {"label": point.name, "time_utc": time, "runs": len(point.runs)}
