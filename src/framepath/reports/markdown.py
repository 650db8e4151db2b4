"""A page's first screen, for a forum or a pull request."""

import re
from collections.abc import Iterable, Iterator

from framepath.actions import with_hint
from framepath.reports.page import (
    Bars,
    FactList,
    Form,
    Group,
    Intervals,
    Page,
    Paragraph,
    Table,
    flattened,
    hinted,
)
from framepath.reports.text import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|#~$&^]")
# Sites make links, mentions and emoji of these even when they are escaped, but not inside code.
_LIVE = re.compile(
    r"((?:[\w.+-]*@[\w./-]+|#\d+|\w+://[\w./-]*|www\.[\w./-]+|:[a-z_+][\w+-]*:)+)", re.IGNORECASE
)


def escaped(text: str) -> str:
    parts = _LIVE.split(printable(hinted(text)).strip())
    return "".join(
        f"`{part}`" if place % 2 else _MARKUP.sub(r"\\\g<0>", part) for place, part in enumerate(parts)
    )


def markdown(page: Page) -> str:
    warnings = (f"  - Warning: {escaped(with_hint(each.text, each.action))}" for each in page.warnings)
    blocks = [
        f"### {escaped(page.title)}",
        f"**{escaped(page.headline)}**",
        "\n".join([f"**Trust:** {page.trust}", *warnings]),
        *_sections(page),
    ]
    terms = _items((term.name, term.meaning) for term in page.terms_in(" ".join(blocks)))
    blocks += [
        escaped(f"Measured on {page.machine}. {page.credit}" if page.machine else page.credit),
        f"<details><summary>What the words mean</summary>\n\n{terms}\n\n</details>" if terms else "",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _sections(page: Page) -> Iterator[str]:
    for each in flattened(page.answer, Form.TEXT):
        section = each.as_table() if isinstance(each, Bars | Intervals) else each
        if isinstance(section, Table | FactList | Group | Paragraph):
            yield f"**{escaped(section.title)}**" if section.title else ""
            if isinstance(section, Table):
                yield _table(section)
            elif isinstance(section, FactList):
                yield _items((fact.topic, fact.text) for fact in section.facts)
            yield escaped(section.text if isinstance(section, Paragraph) else section.note)


def _items(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{escaped(name)}:** {escaped(text)}" for name, text in items)


def _table(table: Table) -> str:
    count = max(map(len, [table.head, *table.body]))
    lines = [[escaped(c.text) for c in row] + [""] * (count - len(row)) for row in [table.head, *table.body]]
    lines.insert(1, ["--:" if column in table.numeric else "---" for column in range(count)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
