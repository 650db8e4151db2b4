"""A log as people really save it gives the clean one's result, or a message that names the cause."""

import re

import pytest

from framepath import summarize
from framepath.errors import FramepathError
from framepath.importers import log, rows
from framepath.session.importing import import_capture

from support.captures import HEADERS, edited, simulate, table, text

GAME = simulate()


def each_cell(change, cells):
    return [[change(cell) for cell in row] for row in cells]


def decimal_commas(cells):
    return each_cell(lambda cell: re.sub(r"(\d)\.(\d)", r"\1,\2", cell), cells)


def grouped(cell):
    return f"{int(cell):,}".replace(",", ".") if cell.isdigit() else cell


SAME_RESULT = {
    "byte-order mark": lambda t: text(t, line_end="\r\n").encode("utf-8-sig"),
    "PowerShell redirect": lambda t: text(t, line_end="\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda t: ("\ufeff" + text(t)).encode("utf-16-be"),
    "a legacy code page's title": lambda t: ("Café test\n" + text(t)).encode("cp1252"),
    "carriage returns": lambda t: text(t, line_end="\r"),
    "doubled line ends": lambda t: text(t, line_end="\r\r\n"),
    "no last line end": lambda t: text(t)[:-1],
    "tabs": lambda t: text(t, "\t"),
    "spaces after commas": lambda t: text(t, ", "),
    "semicolons and decimal commas": lambda t: text(decimal_commas(t), ";"),
    "thousands points": lambda t: text(each_cell(grouped, decimal_commas(t)), ";"),
    "quoted decimal commas": lambda t: text(each_cell('"{}"'.format, decimal_commas(t))),
    "upper-case header": lambda t: text([[name.upper() for name in t[0]], *t[1:]]),
    "title": lambda t: 'sep=,\nMy "test", run 2\n\n' + text(t),
    "empty rows": lambda t: text([t[0], [], *t[1:9], [""] * len(t[0]), [" "], *t[9:], [""] * 3, []]),
    "an empty last column": lambda t: text([[*row, ""] for row in t]),
    "reversed columns": lambda t: text([row[::-1] for row in t]),
    "sorted by another column": lambda t: text([t[0], *sorted(t[1:], key=lambda row: row[8])]),
    "a totals row": lambda t: text([*t, ["Total", *[""] * 6, *["612.5"] * (len(t[0]) - 7)]]),
    "a code fence": lambda t: f"```csv\n{text(t)}```\n",
    "NULs after a power cut": lambda t: text(t) + "\0" * 5000,
}


@pytest.mark.parametrize("column_set", HEADERS)
@pytest.mark.parametrize("form", SAME_RESULT)
def test_the_result_is_the_clean_files(imported, form, column_set):
    clean = table(GAME, column_set)
    assert summarize(imported(SAME_RESULT[form](clean))) == summarize(imported(clean))


def test_the_result_does_not_depend_on_where_batches_end(imported, monkeypatch):
    crowd = table(GAME + simulate(30, process_id=7, seed=1))
    whole = summarize(imported(crowd))
    monkeypatch.setattr(rows, "BATCH_CHARS", 700)
    assert summarize(imported(crowd)) == whole
    crowd[80][7] = "fast"
    with pytest.raises(FramepathError, match="line 81: MsBetweenPresents is 'fast'"):
        imported(crowd)


def test_a_programs_name_may_hold_a_comma(imported):
    result = imported(table(simulate(application="Papers, Please.exe")))
    assert (result.capture.application, result.capture.rows) == ("Papers, Please.exe", 60)


@pytest.mark.parametrize("last_column", ["MsBetweenPresents", "MsInPresentAPI"])
def test_a_last_row_cut_anywhere_never_gives_a_wrong_time(imported, last_column):
    full = table(GAME[:8])
    whole = text([row[: full[0].index(last_column) + 1] for row in full])
    start = whole.rindex("game.exe")
    without, complete = (summarize(imported(log))["capture"] for log in (whole[:start], whole))
    for end in range(start + 1, len(whole)):
        summary = summarize(imported(whole[:end]))
        cut = "cut_last_row" in [warning["code"] for warning in summary["warnings"]]
        assert summary["capture"]["frame_time"] == (without if cut else complete)["frame_time"], whole[
            start:end
        ]


def with_cell(line, column, cell):
    cells = table(GAME)
    cells[line - 1][cells[0].index(column)] = cell
    return cells


def times_ten(cell):
    return f"{float(cell) * 10:.3f}"


def stray_quotes():
    cells = with_cell(5, "PresentRuntime", '"DXGI')
    cells[20][3] = 'DXGI"'
    return cells


CLEAN = table(GAME)
REFUSED = {
    "is empty": b"\xef\xbb\xbf\r\n",
    "a header but no whole row": CLEAN[:1],
    "no frame time for game.exe": table(GAME[:1], "v2"),
    "no column MsBetweenPresents": edited(CLEAN, MsBetweenPresents=None, MsCPUBusy=None),
    "line 9: MsBetweenPresents is '#VALUE!'": with_cell(9, "MsBetweenPresents", "#VALUE!"),
    "line 4: ProcessID is '12.5'": with_cell(4, "ProcessID", "12.5"),
    "line 7: SwapChainAddress is 'main'": with_cell(7, "SwapChainAddress", "main"),
    "line 3: MsGPUBusy is '1.234'.* ',' as its decimal mark": text(
        each_cell(lambda cell: cell.replace("?", "1.234"), decimal_commas(with_cell(3, "MsGPUBusy", "?"))),
        ";",
    ),
    "line 2 has .* unquoted commas": decimal_commas(CLEAN),
    "line 31 has 5 fields": [*CLEAN[:30], CLEAN[30][:5], *CLEAN[31:]],
    "line 5 has 4 fields": stray_quotes(),
    "line 62 is a second header": CLEAN + CLEAN,
    "not in time order": CLEAN + table(simulate(seed=1))[1:],
    "moved its decimal marks": edited(CLEAN, MsBetweenPresents=times_ten),
    "generated frames alone": edited(CLEAN, FrameType=lambda _: "AMD AFMF"),
    "not separated by commas": text(CLEAN, "|"),
    "UTF-16 without a byte-order mark": text(CLEAN).encode("utf-16-le"),
    "is a summary": "Application,Duration,Total Frames,Average FPS,Minimum FPS\ngame.exe,60,6000,100,80\n",
    "is a MangoHud log that lacks": "os,cpu,gpu,ram\nLinux,a,b,1\nfps,frametime,cpu_load\n60,16.6,3\n",
    "is a Fraps log": "Frame, Time (ms)\n1, 0.000\n",
    "has 0 runs": '{"Hash": "0", "Runs": []}',
    "is a workbook": b"PK\x03\x04\x14\0\0\0",
    "is a database": b"SQLite format 3\0\x10",
    "is not a frame log": "name,age\nx,3\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(imported, cause):
    with pytest.raises(FramepathError, match=rf"game\.csv.*{cause}"):
        imported(REFUSED[cause])


@pytest.mark.portable
def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(FramepathError, match="holds no CSV or JSON file"):
        import_capture(tmp_path)
    with pytest.raises(FramepathError, match=r"Can't read .*absent\.csv"):
        import_capture(tmp_path / "absent.csv")


@pytest.mark.linux
def test_a_log_past_2_gb_is_refused_unread(tmp_path):
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(FramepathError, match="over 2 GB"):
        import_capture(file.name)


def test_too_many_rows_are_refused_before_the_end_is_read(imported, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_CHARS", 10_000)
    monkeypatch.setattr(log, "MAX_ROWS", 1500)
    long = table(simulate(2000))
    long[500][7] = "never reached"
    with pytest.raises(FramepathError, match="over 1,500 rows"):
        imported(long)


def test_too_many_swap_chains_are_refused(imported):
    with pytest.raises(FramepathError, match="over 10,000 swap chains"):
        imported("ProcessID,MsBetweenPresents\n" + "".join(f"{n},16.6\n" for n in range(10_001)))
