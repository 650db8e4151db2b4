"""An answer for a forum or a pull request."""

import re
from collections.abc import Iterator

from framepath.analysis.names import MODE_NAMES
from framepath.reports.wording.answer import Answer, Table
from framepath.reports.wording.glossary import terms_of
from framepath.reports.wording.names import credit, duration

_MARKUP = re.compile(r"[\\`*_\[\]<>|#~$&^]")
# Sites make links, mentions and emoji of these even when they are escaped, but not inside code.
_LIVE = re.compile(
    r"((?:[\w.+-]*@[\w./-]+|#\d+|\w+://[\w./-]*|www\.[\w./-]+|:[a-z_+][\w+-]*:)+)", re.IGNORECASE
)


def escaped(text: str) -> str:
    parts = _LIVE.split(text.strip())
    return "".join(
        f"`{part}`" if place % 2 else _MARKUP.sub(r"\\\g<0>", part) for place, part in enumerate(parts)
    )


def markdown(answer: Answer) -> str:
    return "\n\n".join(filter(None, _blocks(answer))) + "\n"


def _blocks(answer: Answer) -> Iterator[str]:
    yield f"### {escaped(answer.title)}"
    yield f"**{escaped(answer.headline)}**"
    if answer.table:
        yield _table(answer.table)
        yield escaped(answer.table.note)
    items = [f"- **{finding.topic}:** {escaped(finding.text)}" for finding in answer.findings]
    items.append(f"- **Trust:** {answer.trust}")
    yield "\n".join(items + [f"  - Warning: {escaped(caution.text)}" for caution in answer.cautions])
    yield _steps(answer)
    yield escaped(
        " ".join([*([f"Measured on {answer.machine}."] if answer.machine else []), credit(answer.version)])
    )
    terms = "\n".join(f"- **{escaped(term.name)}:** {escaped(term.meaning)}" for term in terms_of(answer))
    yield f"<details><summary>What the words mean</summary>\n\n{terms}\n\n</details>" if terms else ""


def _rows(header: list[str], rows: list[list[str]], numeric: range) -> str:
    rule = ["--:" if column in numeric else "---" for column in range(len(header))]
    lines = [list(map(escaped, header)), rule, *(list(map(escaped, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _table(table: Table) -> str:
    return _rows(table.header, [[cell.text for cell in row] for row in table.rows], table.numeric)


def _steps(answer: Answer) -> str:
    if not answer.steps:
        return ""
    names = [step.name for step in max(answer.steps.values(), key=len)]
    rows = [
        [MODE_NAMES[mode], *(duration(step.mean_ms) for step in steps), *[""] * (len(names) - len(steps))]
        for mode, steps in answer.steps.items()
    ]
    return _rows(["Average", *names], rows, range(1, len(names) + 1))
