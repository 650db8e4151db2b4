"""Any answer on one screen of 80 columns. What doesn't fit is left to --full, the least important first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum, auto
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from framepath.analysis.names import series_name
from framepath.reports.terminal.layout import COLOURS, WIDTH, shades_for, stage_bar, wrapped
from framepath.reports.text import shortened
from framepath.reports.wording.answer import Answer, Cell, Severity, Step, Table
from framepath.reports.wording.names import counted

# Of a screen's 25, three are left for the command to say where it saved the result.
LINES = 22
INDENT = 8
MAX_NAME = 40
MAX_HEADER = 16
LEAST_TEXT = 11
GAP = 2
LEAST_ROWS = 2
# A step with less of the whole than this would get no character in the bar.
LEAST_SHARE = 0.005
TONES = {"": "", "good": "green", "bad": "red", "unsure": "yellow", "quiet": "dim"}
TRUST_STYLES = {None: "green", Severity.NOTE: "", Severity.CARE: "yellow", Severity.UNSOUND: "bold red"}


class Need(IntEnum):
    """The order in which parts are given room."""

    ALWAYS = auto()
    FINDING = auto()
    GRAVE_CAUTION = auto()
    KEY = auto()
    CAUTION = auto()
    PICTURE = auto()
    NOTE = auto()
    DETAIL = auto()
    SPACE = auto()


CAUTION_NEEDS = {Severity.UNSOUND: Need.GRAVE_CAUTION, Severity.CARE: Need.CAUTION, Severity.NOTE: Need.NOTE}


class Part(NamedTuple):
    need: Need
    lines: list[Text]
    caution: bool = False


def first_screen(answer: Answer, encoding: str = "utf-8") -> Text:
    """It is wrapped already: print it with `soft_wrap`."""
    answer = _with_short_names(answer)
    above = [
        Part(Need.ALWAYS, _heading(answer)),
        Part(Need.SPACE, [Text()]),
        Part(Need.ALWAYS, _clipped(wrapped("", answer.headline, 0, style="bold"), 7)),
        Part(Need.SPACE, [Text()]),
    ]
    below = [
        *_findings(answer, shades_for(encoding)),
        *_trust(answer),
        Part(Need.ALWAYS, _next_step(answer)),
        Part(Need.SPACE, [Text()] if answer.key else []),
        Part(Need.KEY, wrapped("", f"{answer.key} More: --full.", 0, style="dim") if answer.key else []),
    ]
    if answer.table:
        room = LINES - 1 - sum(len(part.lines) for part in above + below if part.need <= Need.FINDING)
        above += [Part(Need.ALWAYS, _fitted(answer.table, room)), Part(Need.SPACE, [Text()])]
    parts = above + below
    kept = _chosen(parts, LINES)
    cautions = [place for place, part in enumerate(parts) if part.caution]
    if not kept.issuperset(cautions):
        kept = _chosen(parts, LINES - 1)
        more = f"{counted(len(set(cautions) - kept), 'more warning')}: see --full."
        last = max(kept.intersection(cautions))
        parts[last] = Part(Need.ALWAYS, parts[last].lines + wrapped("", more, INDENT, style="dim"))
    return Text("\n").join(line for place in sorted(kept) for line in parts[place].lines)


def _with_short_names(answer: Answer) -> Answer:
    """Or the end of a sentence, which may say what got worse, would be cut."""

    def short(text: str) -> str:
        for name in sorted(answer.names, key=len, reverse=True):
            text = text.replace(name, shortened(name, MAX_NAME))
        return text

    return replace(
        answer,
        title=short(answer.title),
        headline=short(answer.headline),
        findings=[each._replace(text=short(each.text)) for each in answer.findings],
        cautions=[each._replace(finding=short(each.finding)) for each in answer.cautions],
        next_step=answer.next_step and answer.next_step._replace(text=short(answer.next_step.text)),
    )


def _chosen(parts: list[Part], room: int) -> set[int]:
    kept: set[int] = set()
    cautions_fit = True
    for place, part in sorted(enumerate(parts), key=lambda each: each[1].need):
        fits = len(part.lines) <= room and (cautions_fit or not part.caution)
        if fits or part.need is Need.ALWAYS:
            kept.add(place)
            room -= len(part.lines)
        elif part.caution:
            # A slight warning must not get in where a graver one didn't.
            cautions_fit = False
    return kept


def _clipped(lines: list[Text], most: int) -> list[Text]:
    if len(lines) > most:
        lines[most - 1].truncate(WIDTH - 4)
        lines[most - 1].append(" ...")
    return lines[:most]


def _heading(answer: Answer) -> list[Text]:
    together = Text.assemble((answer.title, "bold"), (f"  {answer.machine}" if answer.machine else "", "dim"))
    if together.cell_len <= WIDTH:
        return [together]
    lines = _clipped(wrapped("", answer.title, 0, style="bold"), 1)
    return lines + (_clipped(wrapped("", answer.machine, 0, style="dim"), 1) if answer.machine else [])


def _findings(answer: Answer, shades: Mapping[str, str]) -> Iterator[Part]:
    previous = None
    for topic, text, essential in answer.findings:
        lines = wrapped("" if topic == previous else topic, text, INDENT)
        yield Part(Need.FINDING if essential else Need.DETAIL, _clipped(lines, 3))
        # Only a line that is sure of its room can head the next.
        previous = topic if essential or topic == previous else None
        if topic == "Steps":
            yield Part(Need.PICTURE, _steps(next(iter(answer.steps.values())), shades))


def _steps(steps: list[Step], shades: Mapping[str, str]) -> list[Text]:
    total_ms = sum(step.mean_ms for step in steps)
    bar = stage_bar({step.stage: step.mean_ms for step in steps}, total_ms, WIDTH - INDENT, shades)
    legend = Text("  ").join(
        Text.assemble(
            (shades[step.stage], COLOURS[step.stage]),
            f" {series_name(step.stage)} {step.mean_ms / total_ms:.0%}",
        )
        for step in steps
        if step.mean_ms > LEAST_SHARE * total_ms > 0
    )
    legend.truncate(WIDTH - INDENT)
    return [Text.assemble(" " * INDENT, line) for line in (bar, legend)]


def _trust(answer: Answer) -> Iterator[Part]:
    first, *others = [caution.brief for caution in answer.cautions] or [""]
    lines = wrapped("Trust", f"{answer.trust} {first}", INDENT)
    lines[0].stylize(TRUST_STYLES[answer.severity], INDENT, INDENT + len(answer.trust))
    yield Part(Need.ALWAYS, _clipped(lines, 4), caution=bool(first))
    for caution, text in zip(answer.cautions[1:], others, strict=True):
        need = CAUTION_NEEDS[caution.severity]
        lines = wrapped(" " * (INDENT - 2) + "!", text, INDENT, head_style="yellow")
        yield Part(need, _clipped(lines, 3), caution=True)


def _next_step(answer: Answer) -> list[Text]:
    if not (step := answer.next_step):
        return []
    lines = _clipped(wrapped("Next", step.text, INDENT), 3)
    if step.command and lines[-1].cell_len + len(step.command) + 2 <= WIDTH:
        lines[-1].append(f"  {step.command}", "bold cyan")
    elif step.command:
        lines += wrapped("", step.command, INDENT, style="bold cyan")
    return lines


def _fitted(table: Table, room: int) -> list[Text]:
    """Rows go from the middle: the best and the worst are what a reader looks for."""
    count = min(len(table.rows), LINES)
    while len(lines := table_lines(table, count)) > room and count > LEAST_ROWS:
        count -= 1
    return lines


def table_lines(table: Table, count: int | None = None) -> list[Text]:
    """`count` of its rows, or all."""
    # The last cell is our advice, which must be read whole. The others may hold a name of any length.
    short = [
        [*(c._replace(text=shortened(c.text, MAX_NAME)) for c in row[:-1]), row[-1]] for row in table.rows
    ]
    table = _narrowed(table._replace(rows=short))
    rows, left_out = table.abridged(count or len(table.rows))
    drawn = RichTable(box=None, padding=(0, GAP, 0, 0), pad_edge=False, header_style="bold")
    titles = [shortened(header, MAX_NAME) for header in table.header]
    for column, width in enumerate(_widths(titles, rows, table.numeric)):
        right = column in table.numeric
        drawn.add_column(
            Text(titles[column]), justify="right" if right else "left", width=width, overflow="fold"
        )
    for row in rows:
        drawn.add_row(*(Text(cell.text, TONES[cell.tone]) for cell in row))
    rendered = Console(width=WIDTH).render_lines(drawn, pad=False)
    lines = [Text.assemble(*((part.text, part.style or "") for part in line)) for line in rendered]
    for line in lines:
        line.rstrip()
    note = f"{left_out} more rows: see --full. {table.note}" if left_out else table.note
    return lines + (wrapped("", note.strip(), 0, style="dim") if note else [])


def _narrowed(table: Table) -> Table:
    """Without its spare column, where rows would wrap."""
    widths = (max(cell_len(cell.text) for cell in column) for column in zip(*table.rows, strict=True))
    if (at := table.spare) is None or sum(widths) + GAP * (len(table.header) - 1) <= WIDTH:
        return table
    rows = []
    for row in table.rows:
        # A row with no other number, as the reference's is, keeps this one beside its words.
        alone = row[at].text and not any(row[column].text for column in table.numeric if column != at)
        last = row[-1]._replace(text=f"{row[-1].text}, at {row[at].text}") if alone else row[-1]
        rows.append([*row[:at], *row[at + 1 : -1], last])
    return Table(table.header[:at] + table.header[at + 1 :], rows, table.numeric[:-1], table.note)


def _widths(titles: list[str], rows: list[list[Cell]], numeric: range) -> list[int]:
    """Headers wrap first, then the last column, and then names. Numbers never do."""
    cells = [max((cell_len(row[at].text) for row in rows), default=0) for at in range(len(titles))]
    widths = [max(cell, cell_len(title), 1) for cell, title in zip(cells, titles, strict=True)]
    words = [max(map(cell_len, title.split()), default=0) for title in titles]
    least = [
        *((at, max(cells[at], MAX_HEADER)) for at in numeric),
        *((at, max(cells[at], min(words[at], MAX_HEADER))) for at in numeric),
        (len(titles) - 1, LEAST_TEXT if len(titles) - 1 not in numeric else WIDTH),
        *((at, LEAST_TEXT) for at in range(len(titles)) if at not in numeric),
    ]
    for at, narrowest in least:
        excess = sum(widths) + GAP * (len(widths) - 1) - WIDTH
        widths[at] -= max(min(excess, widths[at] - narrowest), 0)
    return widths
