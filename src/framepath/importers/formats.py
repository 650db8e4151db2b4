"""Picks a log's reader, by what the file holds and never by its name."""

import io
import re
import stat
from pathlib import Path

import webencodings

from framepath.errors import FramepathError
from framepath.importers import capframex_json, capframex_linux, mangohud, presentmon_csv
from framepath.importers.columns import PICKED_COLUMNS, PRESENTMON
from framepath.importers.layout import WHAT_TO_GIVE
from framepath.importers.log import SHORTEN, Log
from framepath.importers.rows import Rows

MAX_BYTES = 2**31
CSV_READERS = (
    (PRESENTMON, presentmon_csv.read),
    (mangohud.DIALECT, mangohud.read),
    (capframex_linux.DIALECT, capframex_linux.read),
    (PICKED_COLUMNS, presentmon_csv.read),
)
SUFFIXES = (".csv", ".json", ".tsv", ".txt")
"""Of the files that are tried in a folder."""


def frames_file(path: Path) -> Path:
    """The file itself, or for the facts of CapFrameX for Linux, the CSV that they belong to."""
    is_facts = path.suffix.lower() == ".json" and capframex_linux.read_facts(path)
    return path.with_suffix(".csv") if is_facts and path.with_suffix(".csv").is_file() else path


def read_logs(path: Path) -> list[Log | FramepathError]:
    """The file's runs, each read or refused."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FramepathError(f"{path} is not a file. {WHAT_TO_GIVE}")
        if status.st_size > MAX_BYTES:
            raise FramepathError(f"{path} is over {MAX_BYTES // 2**30} GB, the limit for a log. {SHORTEN}")
        with path.open("rb") as file:
            opening, encoding = webencodings.decode(file.peek(), "utf-8")
            text = io.TextIOWrapper(file, encoding.codec_info.name, errors="replace")
            if re.match(r'\s*(\{|\[\s*[\[{"\d\]])', opening):
                if status.st_size > capframex_json.MAX_BYTES:
                    limit = f"{capframex_json.MAX_BYTES // 2**20} MB, the limit for a JSON log"
                    raise FramepathError(f"{path} is over {limit}. Capture a shorter stretch.")
                return capframex_json.read(text.read().removeprefix("\ufeff"), str(path))
            dialects = [dialect for dialect, _ in CSV_READERS]
            rows = Rows(text, str(path), dialects, lambda: min(file.tell() / max(status.st_size, 1), 1))
            return [read(rows, path) for dialect, read in CSV_READERS if dialect is rows.layout.dialect]
    except OSError as error:
        raise FramepathError(
            f"Can't read {path}: {error.strerror}. Check the path, and that the capture has stopped."
        ) from error
