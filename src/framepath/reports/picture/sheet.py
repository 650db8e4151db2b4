"""A sheet that is filled from the top, in inches, and cut to length when it is saved."""

import io
from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D, Bbox

from framepath.reports.text import printable, told_apart

WIDTH, MARGIN, GUTTER = 10.0, 0.45, 0.4
INNER = WIDTH - 2 * MARGIN
DPI = 160
POINTS_PER_INCH = 72
LEADING = 1.4
INK, FAINT, RULE = "#16191d", "#59626d", "#d5d9de"
# More than any line holds, so that a label of a megabyte costs no more to measure than a short one.
LINE_CHARACTERS = 200


class Sheet:
    def __init__(self) -> None:
        self.figure = Figure(figsize=(WIDTH, 1), dpi=DPI, facecolor="white")
        FigureCanvasAgg(self.figure)
        self.y = MARGIN
        """How far down it is filled."""
        # Shifted once the height is known.
        self._from_top = Affine2D()
        self._inches = self._from_top + self.figure.dpi_scale_trans
        self._boxes: list[tuple[Axes, Bbox]] = []
        self._measurer: RendererBase = RendererAgg(1, 1, DPI)  # type: ignore[no-untyped-call, unused-ignore]

    def width_of(self, text: str, size: float, *, bold: bool = False) -> float:
        font = FontProperties(size=size, weight="bold" if bold else "normal")
        return float(self._measurer.get_text_width_height_descent(printable(text), font, False)[0]) / DPI

    def fitted(self, text: str, width: float, size: float, among: Sequence[str] = ()) -> str:
        """It keeps the words that tell it from the others. If those are too long, it is cut in the middle."""
        text = printable(
            told_apart(
                text, among, lambda each: len(each) < LINE_CHARACTERS and self.width_of(each, size) <= width
            )
        )
        cut, half = text, min(len(text), LINE_CHARACTERS) // 2
        while half > 2 and (len(cut) > LINE_CHARACTERS or self.width_of(cut, size) > width):
            half -= 1 + half // 16
            cut = f"{text[:half]}…{text[-half:]}"
        return cut

    def _lines(self, text: str, width: float, size: float, bold: bool) -> Iterator[str]:
        while text:
            end = min(len(text), LINE_CHARACTERS)
            while end > 1 and (wide := self.width_of(text[:end], size, bold=bold)) > width:
                end = max(min(int(end * width / wide), end - 1), 1)
            if end < len(text) and (space := text.rfind(" ", 0, end + 1)) > 0:
                end = space
            yield text[:end]
            text = text[end:].lstrip()

    def put(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        *,
        colour: str = INK,
        bold: bool = False,
        right: bool = False,
    ) -> None:
        """One line, whose top is at `y`."""
        self.figure.text(
            x,
            -y - size / POINTS_PER_INCH,
            printable(text),
            transform=self._inches,
            size=size,
            color=colour,
            weight="bold" if bold else "normal",
            ha="right" if right else "left",
        )

    def write(
        self,
        text: str,
        size: float,
        *,
        colour: str = INK,
        bold: bool = False,
        indent: float = 0,
        most: int = 4,
    ) -> None:
        """A paragraph of `most` lines at most."""
        lines = self._lines(printable(text), INNER - indent, size, bold)
        for place, line in zip(range(most), lines, strict=False):
            cut = place == most - 1 and next(lines, None)
            self.put(
                MARGIN + indent, self.y, f"{line[:-2]}…" if cut else line, size, colour=colour, bold=bold
            )
            self.y += LEADING * size / POINTS_PER_INCH

    @property
    def words(self) -> str:
        """All that is written so far."""
        return " ".join(text.get_text() for text in self.figure.texts)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._boxes.append((axes, Bbox.from_bounds(x, y, width, height)))
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(RULE)
        axes.tick_params(colors=FAINT, labelsize=9, length=2)
        axes.patch.set_visible(False)
        return axes

    def png(self, description: str) -> bytes:
        height = self.y + MARGIN / 2
        self.figure.set_size_inches(WIDTH, height)
        self._from_top.translate(0, height)
        for axes, box in self._boxes:
            axes.set_position((box.x0 / WIDTH, 1 - box.y1 / height, box.width / WIDTH, box.height / height))
        file = io.BytesIO()
        self.figure.savefig(
            file, format="png", metadata={"Description": printable(description), "Software": "framepath"}
        )
        return file.getvalue()
