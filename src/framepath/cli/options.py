"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from framepath.session.options import OPTIONS, flag, parse_delays_ms

AsJson = Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")]
Full = Annotated[bool, typer.Option("--full", help="Print every table, not just the answer.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite FILE if it exists.")]
Label = Annotated[str, typer.Option(metavar="TEXT", help="A name for the result in reports.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="KEY",
        help="Judge this figure, such as baseline.core_latency.p99, in place of the usual ones. A key "
        "ends in p50, p90, p95, p99, p99.9, mean or max; captures also have fps. May be repeated.",
    ),
]
Reference = Annotated[
    str | None,
    typer.Option("--reference", metavar="NAME", help="The side that the others are judged against."),
]
Gate = Annotated[
    bool,
    typer.Option(
        "--fail-on-regression", help="Exit 3 on a regression, 0 if one is ruled out, and 4 if it can't tell."
    ),
]


ARGUMENT_TYPES: dict[str, Any] = {
    "text": str,
    "number": int,
    "decimal": float,
    "switch": bool,
    "path": Path,
    "delays": list[str],
}


def _parameter(name: str) -> inspect.Parameter:
    """None leaves the choice to the preset, or to the folder appended to."""
    option = OPTIONS[name]
    declared = typer.Option(flag(name), metavar=option.metavar or None, help=option.help, show_default=False)
    annotation = cast(Any, Annotated)[ARGUMENT_TYPES[option.kind] | None, declared]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def measuring(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these options, or all of them, which it receives as `**options`."""
    shared = [_parameter(name) for name in names or OPTIONS]

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def extended(**arguments: Any) -> None:
            if "inject" in arguments:
                arguments["inject"] = parse_delays_ms(arguments["inject"] or []) or None
            command(**arguments)

        *own, _options = inspect.signature(command).parameters.values()
        extended.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        extended.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
        return extended

    return extend
