"""A study, as --json prints it. Keys may be added; none may be renamed or removed."""

from framepath.analysis.public import Json, as_json
from framepath.analysis.study.summary import Study
from framepath.analysis.welch import CONFIDENCE
from framepath.reports.pages.study import study_headline
from framepath.reports.verdict.keys import comparison_json


def study_json(study: Study) -> Json:
    return {
        "kind": "study",
        "headline": study_headline(study),
        "reference": study.reference,
        "settings": study.settings,
        "confidence": CONFIDENCE,
        "games": {game.name: game.comparison and comparison_json(game.comparison) for game in study.games},
        "missing": study.missing,
        "overall_games": [game.name for game in study.shared],
        "overall": {
            setting: {
                key: {
                    "ratio": each.ratio,
                    "ci_low": each.ci_low,
                    "ci_high": each.ci_high,
                    "verdict": each.verdict,
                }
                for key, each in ratios.items()
            }
            for setting, ratios in study.overall.items()
        },
        "warnings": [as_json(warning) for warning in study.warnings],
    }
