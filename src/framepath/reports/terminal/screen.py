"""A page on one screen of 80 columns, or whole. What doesn't fit the screen goes, the least needed first."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from rich.text import Text

from framepath.actions import with_hint
from framepath.findings import Finding, Severity
from framepath.reports.page import Bars, FactList, Form, Group, Page, Section, Table, Tiles, flattened, hinted
from framepath.reports.terminal.sections import (
    MAX_NAME,
    WIDTH,
    section_lines,
    share_lines,
    table_lines,
    wrapped,
)
from framepath.reports.text import console, printable, short_name

# Of a screen's 25, three are left for the command to say where it saved the result.
LINES = 22
INDENT = 8
LEAST_ROWS = 2
TRUST_STYLES = {None: "green", Severity.NOTE: "", Severity.CARE: "yellow", Severity.UNSOUND: "bold red"}


class Need(IntEnum):
    """The order in which parts are given room."""

    ALWAYS = auto()
    FACT = auto()
    GRAVE_WARNING = auto()
    KEY = auto()
    WARNING = auto()
    PICTURE = auto()
    NOTE = auto()
    DETAIL = auto()
    SPACE = auto()


WARNING_NEEDS = {Severity.UNSOUND: Need.GRAVE_WARNING, Severity.CARE: Need.WARNING, Severity.NOTE: Need.NOTE}


class ScreenPart(NamedTuple):
    need: Need
    lines: list[Text]
    warning: bool = False


SPACE = ScreenPart(Need.SPACE, [Text()])


def print_page(page: Page, *, full: bool = False) -> None:
    out = console()
    out.print((whole_page if full else first_screen)(page, out.encoding), soft_wrap=True)


def print_warnings(page: Page) -> None:
    """On stderr, for where stdout holds data."""
    for warning in page.warnings:
        console(stderr=True).print(
            *_warning(with_hint(warning.text, warning.action)), sep="\n", soft_wrap=True
        )


def whole_page(page: Page, encoding: str = "utf-8") -> Text:
    """It is wrapped already: print it with `soft_wrap`."""
    lines = [
        *wrapped(page.title, "bold"),
        *wrapped(page.machine, "dim"),
        Text(),
        *wrapped(page.headline, "bold"),
        *wrapped(page.trust, TRUST_STYLES[page.severity], "Trust", INDENT),
        *(line for each in page.warnings for line in _warning(with_hint(each.text, each.action))),
    ]
    sections = list(flattened([*page.answer, *page.details()], Form.TEXT))
    for before, section in zip([None, *sections], sections, strict=False):
        if own := section_lines(section, encoding):
            lines += (
                own if isinstance(before, Group) and before.title and not section.title else [Text(), *own]
            )
    lines += [Text(), *_next_step(page, page.next_step.text, LINES)] if page.next_step else []
    if terms := page.terms_in(first_screen(page).plain):
        lines += [Text(), Text("The first screen's words", "bold")]
        lines += [line for term in terms for line in wrapped(f"{term.name}: {term.meaning}", indent=2)]
    return Text("\n").join(lines)


def first_screen(page: Page, encoding: str = "utf-8") -> Text:
    """It is wrapped already: print it with `soft_wrap`."""
    sections = list(flattened(page.answer, Form.TEXT))
    above = [
        ScreenPart(Need.ALWAYS, _heading(page)),
        SPACE,
        ScreenPart(Need.ALWAYS, _clipped(wrapped(_short(page, page.headline), "bold"), 7)),
        *_trust(page),
        SPACE,
    ]
    below = list(_body(page, sections, encoding))
    if page.next_step:
        below.append(ScreenPart(Need.ALWAYS, _next_step(page, _short(page, page.next_step.text), 3)))
    if page.key:
        below += [SPACE, ScreenPart(Need.KEY, wrapped(f"{page.key} More: --full.", "dim"))]
    tables = [section for section in sections if isinstance(section, Table)]
    for table in tables:
        room = LINES - 1 - sum(len(part.lines) for part in above + below if part.need <= Need.FACT)
        above += [ScreenPart(Need.ALWAYS if table is tables[0] else Need.DETAIL, _fitted(table, room)), SPACE]
    parts = above + below
    kept = _chosen(parts, LINES)
    warnings = [place for place, part in enumerate(parts) if part.warning]
    if not kept.issuperset(warnings):
        kept = _chosen(parts, LINES - 1)
        count, last = len(set(warnings) - kept), max(kept.intersection(warnings))
        more = f"{count} more warning{'s' if count > 1 else ''}: see --full."
        parts[last] = ScreenPart(Need.ALWAYS, parts[last].lines + wrapped(more, "dim", indent=INDENT))
    return Text("\n").join(line for place in sorted(kept) for line in parts[place].lines)


def _short(page: Page, text: str) -> str:
    """Or the end of a sentence, which may say what got worse, would be cut."""
    text = hinted(text)
    for name in sorted(page.names, key=len, reverse=True):
        text = text.replace(name, short_name(printable(name), page.names, MAX_NAME))
    return text


def _chosen(parts: list[ScreenPart], room: int) -> set[int]:
    kept: set[int] = set()
    warnings_fit = True
    for place, part in sorted(enumerate(parts), key=lambda each: each[1].need):
        fits = len(part.lines) <= room and (warnings_fit or not part.warning)
        if fits or part.need is Need.ALWAYS:
            kept.add(place)
            room -= len(part.lines)
        elif part.warning:
            # A slight warning must not get in where a graver one didn't.
            warnings_fit = False
    return kept


def _clipped(lines: list[Text], most: int) -> list[Text]:
    if len(lines) > most:
        lines[most - 1].truncate(WIDTH - 4)
        lines[most - 1].append(" ...")
    return lines[:most]


def _fitted(table: Table, room: int) -> list[Text]:
    count = min(len(table.rows), LINES)
    while len(lines := table_lines(table, count)) > room and count > LEAST_ROWS:
        count -= 1
    return lines


def _heading(page: Page) -> list[Text]:
    title, machine = printable(_short(page, page.title)), printable(page.machine)
    together = Text.assemble((title, "bold"), (f"  {machine}" if machine else "", "dim"))
    if together.cell_len <= WIDTH:
        return [together]
    return _clipped(wrapped(title, "bold"), 1) + _clipped(wrapped(machine, "dim"), 1)


def _body(page: Page, sections: list[Section], encoding: str) -> Iterator[ScreenPart]:
    """All but the tables, which go above it, in the room that it leaves."""
    under = {each.topic: each for each in sections if isinstance(each, Bars) and each.topic and each.bars}
    for section in sections:
        previous = None
        for topic, text, essential in section.facts if isinstance(section, FactList) else ():
            lines = wrapped(_short(page, text), "", "" if topic == previous else topic, INDENT)
            yield ScreenPart(Need.FACT if essential else Need.DETAIL, _clipped(lines, 3))
            # Only a line that is sure of its room can head the next.
            previous = topic if essential or topic == previous else None
            if topic in under:
                yield ScreenPart(Need.PICTURE, share_lines(under[topic].bars[0], INDENT, encoding)[:2])
        if not (isinstance(section, FactList | Table | Tiles) or section in under.values()):
            yield ScreenPart(Need.PICTURE, section_lines(section, encoding))


def _warning(text: str) -> list[Text]:
    lines = wrapped(text, "", "!".rjust(INDENT - 1), INDENT)
    lines[0].stylize("yellow", 0, INDENT)
    return lines


def _briefly(page: Page, warning: Finding) -> str:
    """Without what the headline and the last line say already."""
    said = warning.cause if warning.finding in page.headline else warning.title
    if page.next_step and page.next_step.text == warning.next_step:
        return said
    return with_hint(f"{said} {warning.next_step}", warning.action)


def _trust(page: Page) -> Iterator[ScreenPart]:
    first, *others = [_short(page, _briefly(page, each)) for each in page.warnings] or [""]
    lines = wrapped(f"{page.trust} {first}", "", "Trust", INDENT)
    lines[0].stylize(TRUST_STYLES[page.severity], INDENT, INDENT + len(page.trust))
    yield ScreenPart(Need.ALWAYS, _clipped(lines, 4), warning=bool(first))
    for warning, text in zip(page.warnings[1:], others, strict=True):
        yield ScreenPart(WARNING_NEEDS[warning.severity], _clipped(_warning(text), 3), warning=True)


def _next_step(page: Page, text: str, most: int) -> list[Text]:
    action = page.next_step.action if page.next_step else None
    command = printable(action.command or "") if action else ""
    lines = _clipped(wrapped(text if command else with_hint(text, action), "", "Next", INDENT), most)
    if command and lines[-1].cell_len + len(command) + 2 <= WIDTH:
        lines[-1].append(f"  {command}", "bold cyan")
        return lines
    return lines + wrapped(command, "bold cyan", indent=INDENT)
