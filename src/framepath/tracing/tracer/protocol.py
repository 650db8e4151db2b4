"""What is said to the tracer, and what it answers.

A request is a JSON list: a verb, then numbers. A reply is a JSON object, then any raw parts, then END.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

Reply: TypeAlias = tuple[dict[str, object], Iterable[bytes]]

END = b""
NAME_PREFIX = "framepath-trace-"


class TraceError(Exception):
    """The run goes on, without the causes of spikes. The message is stored, so it holds no path."""


def socket_address(name: str) -> str:
    """Neither kind of address is a file, so none can be left behind."""
    return rf"\\.\pipe\{name}" if sys.platform == "win32" else f"\0{name}"


def tracer_command(*arguments: str) -> list[str]:
    """Isolated from the environment and from installed packages, and writing no bytecode as root."""
    start = (
        "import sys; sys.path.append(sys.argv.pop(1)); import framepath.tracing.tracer.main as m; m.main()"
    )
    return [sys.executable, "-I", "-S", "-B", "-c", start, str(Path(__file__).parents[3]), *arguments]
