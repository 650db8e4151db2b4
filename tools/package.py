"""Builds the zip for Windows: Python, the pinned libraries, the C++ runtime, licences and framepath.cmd.

It needs micromamba. What it fetches is kept for the next build.
"""

import argparse
import hashlib
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from functools import partial
from importlib import metadata
from itertools import takewhile
from pathlib import Path

import platformdirs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from rich.console import Console
from rich.progress import track

from framepath.errors import FramepathError
from framepath.output import replacing
from framepath.presentmon import program as presentmon
from framepath.version import __version__

from trimming import SITE, Files, TrimmedTooMuch, trim
from windows_parts import CHECKOUT, PYTHON_VERSION, build_wheel, ensure, install_libraries, install_python

CACHE = platformdirs.user_cache_path("framepath-package")
PINS = CHECKOUT / "requirements" / "run.txt"
EXTRAS = Path(__file__).with_name("download")
FOLDER = f"framepath-{__version__}"
FETCH_TIMEOUT_S = 20
ORDINARY_FILE = 0o100644 << 16
# With this file beside it, Python ignores the user's own Python, its packages and its variables.
SEARCH_PATH = f"python{PYTHON_VERSION.replace('.', '')}._pth"
# No `import site`: that would overrule the tracer's -S, and run code from the user's own site-packages.
MODULE_FOLDERS = b"DLLs\nLib\nLib\\site-packages\n"
# Neither of these is published with its licence, which is MIT.
PRESENTMON_NOTICE = "Copyright (C) 2017-2024 Intel Corporation"
WIN32MORE_NOTICE = "Copyright (c) 2022 Yukihiro Nakadaira"
# SQLite's name for it.
PUBLIC_DOMAIN = "blessing"

Contents = dict[str, Path | bytes]


def files_in(folder: Path, prefix: str = "", pattern: str = "**/*") -> Files:
    paths = (path for path in folder.glob(pattern) if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path for path in paths}


def python_files(python: Path) -> Files:
    """conda keeps the DLLs of Python's modules on PATH. Beside the modules, they are found without it."""
    top = files_in(python, pattern="*.dll") | {"python.exe": python / "python.exe"}
    dlls = files_in(python / "Library" / "bin", pattern="*.dll")
    modules = files_in(python / "DLLs", "DLLs/") | files_in(python / "Lib", "Lib/")
    return (
        top
        | {f"DLLs/{name}": path for name, path in dlls.items() if name not in top}
        | {name: path for name, path in modules.items() if not name.startswith(SITE)}
    )


def mit_licence(notice: str) -> bytes:
    """framepath's own licence has the standard wording."""
    return re.sub("Copyright .*", notice, (CHECKOUT / "LICENSE").read_text(), count=1).encode()


def licences(python: Path, libraries: Path, shipped: set[Path]) -> tuple[Contents, list[str]]:
    """The texts, and a line for each part: its name, version and licence, and where it comes from."""
    texts: Contents = {}
    lines = []
    for record in sorted(python.glob("conda-meta/*.json")):
        part = json.loads(record.read_text(encoding="utf-8"))
        if shipped & {python / name for name in part["files"]}:
            found = files_in(Path(part["link"]["source"], "info", "licenses"), f"{part['name']}/")
            if not found and part["license"] != PUBLIC_DOMAIN:
                raise FramepathError(f"micromamba's cache lacks {part['name']}'s licence. Delete {CACHE}.")
            texts |= found
            lines.append(f"{part['name']} {part['version']}: {part['license']}. Built by conda-forge.")
    for record in sorted(libraries.glob("*.dist-info")):
        name, version, terms, found = wheel_licence(record)
        texts |= {f"{name}/{file}": text for file, text in found.items()}
        lines.append(f"{name} {version}: {terms}. Its makers' wheel.")
    return texts, lines


def wheel_licence(record: Path) -> tuple[str, str, str, Contents]:
    about = metadata.PathDistribution(record).metadata
    name, version = about["Name"], about["Version"]
    if name.startswith("win32more"):
        return name, version, "MIT", {"LICENSE.txt": mit_licence(WIN32MORE_NOTICE)}
    texts: Contents = {
        file.removeprefix("licenses/"): path
        for file, path in files_in(record).items()
        if re.search("licen|copying|notice", file, re.IGNORECASE)
    }
    if name == "nvidia-ml-py":
        # Its licence is the comment that opens its module.
        lines = (record.parent / "pynvml.py").read_bytes().splitlines(keepends=True)
        texts["LICENSE.txt"] = b"".join(takewhile(lambda line: line.startswith(b"#"), lines))
    if not texts:
        raise FramepathError(f"The wheel of {name} holds no licence. Give it one in tools/package.py.")
    classes = [
        line.split(" :: ")[-1] for line in about.get_all("Classifier", []) if line.startswith("License")
    ]
    terms = about.get("License-Expression") or ", ".join(classes) or about.get("License") or "see its folder"
    return name, version, terms.splitlines()[0], texts


def checked(content: bytes, origin: object, sha256: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != sha256:
        raise FramepathError(f"{origin} is not {presentmon.FILE_NAME}: its SHA-256 differs from {sha256}.")
    return content


def get_presentmon(
    given: Path | None, url: str = presentmon.URL, sha256: str = presentmon.SHA256
) -> bytes | None:
    if given:
        return checked(given.read_bytes(), given, sha256)
    try:
        with urllib.request.urlopen(url, timeout=FETCH_TIMEOUT_S) as answer:
            return checked(answer.read(), url, sha256)
    except (OSError, http.client.HTTPException) as error:
        print(f"PresentMon could not be fetched ({error}). Give it with --presentmon.", file=sys.stderr)
        return None


def gather(scratch: Path, program: bytes | None) -> Contents:
    version = f"python={PYTHON_VERSION}"
    python = ensure(CACHE / "python", lambda folder: install_python(folder, version, "vc14_runtime"), version)
    libraries = ensure(
        CACHE / "libraries", lambda folder: install_libraries(folder, "-r", PINS), PINS.read_text()
    )
    with zipfile.ZipFile(build_wheel(scratch)) as wheel:
        wheel.extractall(scratch / "wheel")
    check_pins(scratch / "wheel", libraries)
    kept = trim(python_files(python) | files_in(libraries, SITE) | files_in(scratch / "wheel", SITE))
    texts, parts = licences(python, libraries, set(kept.values()))
    contents: Contents = {
        "framepath.cmd": "\r\n".join([*(CHECKOUT / "framepath.cmd").read_text().splitlines(), ""]).encode(),
        "README.txt": EXTRAS / "README.txt",
        "LICENSE.txt": CHECKOUT / "LICENSE",
        f"python/{SEARCH_PATH}": MODULE_FOLDERS,
        **{f"python/{name}": path for name, path in kept.items()},
        **{f"licences/{name}": path for name, path in texts.items()},
    }
    if program:
        contents[f"python/{presentmon.FILE_NAME}"] = program
        contents["licences/PresentMon/LICENSE.txt"] = mit_licence(PRESENTMON_NOTICE)
        parts.append(f"PresentMon {presentmon.VERSION}: MIT. Its makers' release.")
    return contents | {"licences/PARTS.txt": "\r\n".join([*sorted(parts, key=str.lower), ""]).encode()}


def check_pins(wheel: Path, libraries: Path) -> None:
    """A library that was declared and never pinned would be absent."""
    (framepath,) = metadata.distributions(path=[str(wheel)])
    present = {canonicalize_name(one.name) for one in metadata.distributions(path=[str(libraries)])}
    for wanted in map(Requirement, framepath.requires or []):
        applies = not wanted.marker or wanted.marker.evaluate({"sys_platform": "win32"})
        if applies and canonicalize_name(wanted.name) not in present:
            raise FramepathError(
                f"pyproject.toml needs {wanted.name}, which {PINS.name} lacks. Pin it there."
            )


def write_zip(path: Path, contents: Contents) -> None:
    # Python takes cached bytecode to be current if its source has the same time and size.
    entry = partial(zipfile.ZipInfo, date_time=time.localtime()[:6])
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
        for name, content in track(sorted(contents.items()), "Compressing", console=Console(stderr=True)):
            data = content if isinstance(content, bytes) else content.read_bytes()
            info = entry(f"{FOLDER}/{name}")
            info.external_attr = ORDINARY_FILE
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py package", description=__doc__)
    parser.add_argument(
        "--into", type=Path, default=CHECKOUT / "dist", metavar="FOLDER", help="default: dist"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--presentmon", type=Path, metavar="FILE", help=f"{presentmon.FILE_NAME}; default: fetch it"
    )
    source.add_argument("--no-presentmon", action="store_true", help="leave PresentMon out")
    options = parser.parse_args()
    path = options.into / f"{FOLDER}-windows-x64.zip"
    try:
        program = None if options.no_presentmon else get_presentmon(options.presentmon)
        with tempfile.TemporaryDirectory() as scratch:
            write_zip(path, gather(Path(scratch), program))
    except (FramepathError, TrimmedTooMuch, OSError) as error:
        sys.exit(f"dev.py package: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(
            f"dev.py package: {Path(error.cmd[0]).name} failed; its message is above. Check the network."
        )
    has = "with PresentMon" if program else "without PresentMon, which its first run offers to fetch"
    print(f"{path.stat().st_size / 1e6:.0f} MB, {has}:", file=sys.stderr)
    print(path)


if __name__ == "__main__":
    main()
