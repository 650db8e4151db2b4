#!/usr/bin/env python3
"""Sets up what a command needs, then runs it from this checkout.

python3 dev.py run --preset quick    or any other framepath command
python3 dev.py test [ARGUMENTS]      pytest; with --windows, Windows Python's pytest under Wine
python3 dev.py lint                  ruff, mypy, the layering and the workflow
python3 dev.py package [ARGUMENTS]   the zip for Windows, in dist/; --help has the arguments
"""

import importlib.util
import os
import platform
import shlex
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = PROGRAMS / "python"
MEASURING = ("run", "experiment", "selftest", "app")
DRIVER_FOLDERS = ("/usr/share/vulkan/icd.d", "/usr/local/share/vulkan/icd.d", "/etc/vulkan/icd.d")
TEST_PACKAGES = [
    *("libvulkan1", "mesa-vulkan-drivers", "vulkan-validationlayers", "glslang-tools", "spirv-tools"),
    *("xvfb", "xauth", "weston", "xdotool", "gcc", "libc6-dev", "libvulkan-dev", "git"),
    *("sway", "mangohud", "vulkan-tools", "util-linux", "procps", "iproute2", "libxss1"),
    *("chromium", "chromium-headless-shell", "firefox-esr"),
]
# The accessibility check of the browser tests.
AXE = "axe-core@4.14.1"
# The check of the GitHub Actions workflow, from conda-forge.
ACTIONLINT = "actionlint=1.7.12"
WINE_PACKAGES = ["mmdebstrap", "iproute2", "debian-archive-keyring"]
LINTS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy", "--strict"],
    ["mypy", "--strict", "--platform", "win32"],
    ["lint-imports"],
]


def say(text: str) -> None:
    print(f"dev.py: {text}", file=sys.stderr, flush=True)


def succeeds(*command: object) -> bool:
    """Our stdout is kept for the data of the command that the user asked for."""
    return subprocess.run(list(map(str, command)), stdout=sys.stderr, cwd=CHECKOUT).returncode == 0


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ", package]
    return "installed" in subprocess.run(query, capture_output=True, text=True).stdout.split()


def install_system_packages(packages: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    if not importlib.util.find_spec("ensurepip"):
        packages = [*packages, "python3-venv"]
    if not (missing := [package for package in packages if not is_installed(package)]):
        return
    install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing]
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]
    if not sudo or shutil.which("sudo"):
        say(f"installing the system packages {' '.join(missing)}")
        quietly = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive"]
        if succeeds(*quietly, "apt-get", "update", "-qq") and succeeds(*quietly, *install):
            return
    say(f"some system packages are missing. Install them with:\n  sudo {shlex.join(install)}")


def packages_to_measure() -> list[str]:
    has_driver = any(any(Path(folder).glob("*.json")) for folder in DRIVER_FOLDERS)
    return ["libvulkan1"] if has_driver else ["libvulkan1", "mesa-vulkan-drivers"]


def venv_is_ours() -> bool:
    """A venv works only in the folder where it was made, and with the Python that made it."""
    settings = VENV / "pyvenv.cfg"
    lines = settings.read_text(encoding="utf-8").splitlines() if settings.exists() else []
    made = dict(line.partition(" = ")[::2] for line in lines)
    return (
        made.get("version") == platform.python_version()
        and made.get("command", "").rstrip('"').endswith(str(VENV))
        and Path(made.get("home", "")).is_dir()
        and bool(shutil.which("python", path=PROGRAMS))
    )


def pip_install(*arguments: object) -> bool:
    has_pip = shutil.which("pip", path=PROGRAMS) or succeeds(PYTHON, "-m", "ensurepip", "--default-pip")
    return bool(has_pip) and succeeds(
        PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *arguments
    )


def find_uv() -> str | None:
    """Fetching uv and installing with it takes a fraction of pip's time."""
    places = os.pathsep.join([str(PROGRAMS), *os.get_exec_path()])
    if not shutil.which("uv", path=places):
        pip_install("uv", "--constraint", CHECKOUT / "requirements" / "dev.txt")
    return shutil.which("uv", path=places)


def install_python_packages(group: str) -> None:
    pins, stamp = CHECKOUT / "requirements" / f"{group}.txt", VENV / f"{group}.installed"
    recipe = str(CHECKOUT).encode() + pins.read_bytes()
    if not venv_is_ours():
        say(f"making a Python {platform.python_version()} environment in {VENV}")
        venv.create(VENV, clear=True, symlinks=sys.platform != "win32")
    if stamp.exists() and stamp.read_bytes() == recipe:
        return
    say(f"installing the Python packages of {pins.name}")
    wanted = ["--requirement", pins, "--editable", CHECKOUT]
    # Python compiles the few modules that are used as it loads them, unless it is told to keep nothing.
    bytecode = ["--compile-bytecode"] if sys.dont_write_bytecode else []
    uv = find_uv()
    # uv does not read pip's settings, which may name the only index that this machine can reach.
    if not (
        (uv and succeeds(uv, "pip", "install", "--python", VENV, *bytecode, *wanted)) or pip_install(*wanted)
    ):
        sys.exit(
            "dev.py: the installation failed; its message is above. Check the network, and run this again."
        )
    stamp.write_bytes(recipe)


def install_axe() -> None:
    stamp = VENV / f"{AXE}.installed"
    if stamp.exists() or sys.platform != "linux":
        return
    install_system_packages([] if shutil.which("npm") else ["npm"])
    quietly = ["--no-save", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
    if shutil.which("npm") and succeeds("npm", "install", "--prefix", VENV, *quietly, AXE):
        stamp.touch()


def lint_workflows() -> bool:
    prefix = VENV / ACTIONLINT.replace("=", "-")
    places = os.pathsep.join([str(prefix / "bin"), str(prefix / "Library" / "bin")])
    if not shutil.which("actionlint", path=places):
        if not shutil.which("micromamba"):
            say("the workflow was not checked: actionlint is installed with micromamba, which is not on PATH")
            return not os.environ.get("CI")
        # Without shellcheck, on which it depends, it is one small program.
        source = ["--override-channels", "--channel", "conda-forge", "--no-deps"]
        succeeds("micromamba", "create", "-qy", "--prefix", prefix, *source, ACTIONLINT)
    program = shutil.which("actionlint", path=places)
    return bool(program) and succeeds(program, *CHECKOUT.glob(".github/workflows/*.yml"))


def become(*command: object) -> None:
    """So that signals and the exit status are the command's own."""
    words = list(map(str, command))
    if sys.platform != "win32":
        os.execv(words[0], words)
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.run(words).returncode)


def main(command: str = "--help", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("dev.py: framepath needs Python 3.11 or later.")
    if command in ("-h", "--help"):
        print(__doc__)
    elif command == "test":
        wine = "--windows" in arguments and sys.platform != "win32"
        needs_bed = wine or "install" in arguments
        install_system_packages(([] if wine else TEST_PACKAGES) + (WINE_PACKAGES if needs_bed else []))
        install_python_packages("dev")
        install_axe()
        os.chdir(CHECKOUT)
        rest = [argument for argument in arguments if argument != "--windows"]
        # Hundreds of tests start framepath, and each would compile its source again.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        if wine:
            become(PYTHON, "tools/winebed.py", "-m", "pytest", *rest)
        named_files = any(Path(argument.partition("::")[0]).is_file() for argument in rest)
        become(PYTHON, "-m", "pytest", *([] if named_files else ["--numprocesses=3"]), *rest)
    elif command == "package":
        install_system_packages([])
        install_python_packages("dev")
        become(PYTHON, CHECKOUT / "tools" / "package.py", *arguments)
    elif command == "lint":
        install_system_packages([])
        install_python_packages("dev")
        outcomes = [succeeds(PROGRAMS / program, *flags) for program, *flags in LINTS]
        outcomes.append(lint_workflows())
        sys.exit(0 if all(outcomes) else 1)
    else:
        install_system_packages(packages_to_measure() if command in MEASURING else [])
        install_python_packages("run")
        become(PYTHON, "-P", "-m", "framepath", command, *arguments)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
