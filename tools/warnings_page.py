"""Writes docs/warnings.md from the catalogue of findings."""

import importlib
import pkgutil
from pathlib import Path

from framepath import findings
from framepath.findings.finding import WARNINGS

PAGE = Path(__file__).parents[1] / "docs" / "warnings.md"
OPENING = """\
<!-- Written by tools/warnings_page.py. Edit the entries in src/framepath/findings, and run it. -->

# Warnings

A warning says what was found, the likely cause and what to do. In [the JSON](json.md#warnings) it has one
of these codes. A comparison or an experiment gives its runs' warnings too. The gravest severity sets the
answer's trust line.

| Severity | The trust line | It means |
|---|---|---|
| No warning | Nothing was found that casts doubt on these figures | |
| `note` | Nothing serious was found | It only limits the precision, or adds a detail |
| `care` | Read these figures with care | Something disturbed the measurement, or part of it is missing |
| `unsound` | Don't rely on these figures as they are | They may not describe this PC or game |
"""


# Importing a topic enters its warnings.
TOPICS = [
    importlib.import_module(found.name)
    for found in pkgutil.iter_modules(findings.__path__, f"{findings.__name__}.")
]


def page_text() -> str:
    text = OPENING
    for topic in TOPICS:
        if rows := [
            f"| `{code}` | `{entry.severity.value}` | {' '.join(entry.wording.__doc__.split())} |\n"
            for code, entry in sorted(WARNINGS.items())
            if entry.wording.__module__ == topic.__name__
        ]:
            heading = topic.__doc__.splitlines()[0].removesuffix(".")
            text += f"\n## {heading}\n\n| Code | Severity | Given when |\n|---|---|---|\n{''.join(rows)}"
    return text


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8", newline="\n")
