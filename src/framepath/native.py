"""What the timed threads are built from: Numba without the GIL, raw calls, and shared words."""

import ctypes
import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, overload_method, register_jitable

from framepath.results.marks import Ints
from framepath.scratch import check_writable

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

INT32, INT64 = ir.IntType(32), ir.IntType(64)
WORDS_PER_CACHE_LINE = 16
COMPILES = re.compile(rb"\n@(compiled|inlined)")
IMPORTS = re.compile(rb"^ *from framepath\.([\w.]+) import", re.MULTILINE)


def compiled_sources(package: Path) -> list[Path]:
    """All that compiled code can call, or take a constant from: its own files, and what they import."""
    found = [path for path in package.rglob("*.py") if COMPILES.search(path.read_bytes())]
    for path in found:
        for module in IMPORTS.findall(path.read_bytes()):
            imported = package.joinpath(*module.decode().split(".")).with_suffix(".py")
            if imported not in found and imported.exists():
                found.append(imported)
    return sorted(found)


def cache_folder(package: Path) -> Path:
    """Numba's own cache misses an edit to a function in another file, so the folder is named by them all."""
    sources = hashlib.sha256()
    for path in compiled_sources(package):
        sources.update(path.read_bytes())
    return platformdirs.user_cache_path("framepath", appauthor=False) / sources.hexdigest()[:16]


def _use_cache(folder: Path) -> bool:
    """Given a folder that it can't write, Numba would fall back on one that can go stale."""
    try:
        check_writable(folder)
    except OSError:
        return False
    numba.config.CACHE_DIR = str(folder)
    return True


CACHE_FOLDER = cache_folder(Path(__file__).parent)
CACHING = _use_cache(CACHE_FOLDER)


def compiled(function: Function) -> Function:
    """Without Numba's runtime, code that would allocate fails to compile."""
    return cast(Function, numba.njit(nogil=True, cache=CACHING, _nrt=False, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """An ordinary function that compiled code can call too."""
    return cast(Function, register_jitable(function))


@cache
def _methods_named(name: str) -> dict[type, Any]:
    """Numba takes one overload for a method's name, so that one chooses by class."""
    by_class: dict[type, Any] = {}

    def choose(self: Any, *arguments: Any) -> Any:
        method = by_class.get(self.instance_class)

        def forward(self: Any, *arguments: Any) -> Any:
            return method(self, *arguments)  # type: ignore[misc]

        return forward if method else None

    overload_method(types.BaseNamedTuple, name)(choose)
    return by_class


def compiled_methods(cls: Class) -> Class:
    """Lets compiled code call a NamedTuple's methods."""
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _methods_named(name)[cls] = inlined(method)
    return cls


@cache
def _prototype(result: Any, argument_count: int) -> Any:
    return ctypes.CFUNCTYPE(result, *[ctypes.c_int64] * argument_count)


def call(function: int, *arguments: int) -> int:
    """Calls a C function whose arguments are integers or pointers. Gives its result's low 32 bits, signed."""
    return int(_prototype(ctypes.c_int32, len(arguments))(function)(*map(int, arguments)))


def call_for_pointer(function: int, *arguments: int) -> int:
    return int(_prototype(ctypes.c_int64, len(arguments))(function)(*map(int, arguments)))


def load_acquire(address: int) -> int:
    return ctypes.c_int64.from_address(int(address)).value


def store_release(address: int, value: int) -> None:
    ctypes.c_int64.from_address(int(address)).value = value


def _compile_as(function: Callable[..., Any], result: Any, emit: Callable[[Any, Any], Any]) -> None:
    """In compiled code, `function` takes 64-bit integers and is what `emit` writes."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, _keywords: Any) -> Any:
            return result(*[types.int64] * len(arguments))

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        value = emit(builder, values)
        return context.get_dummy_value() if result == types.none else value

    infer_global(function)(Typing)
    lower_builtin(function, types.VarArg(types.int64))(lower)


def _emit_call(result: Any, builder: Any, values: Any) -> Any:
    prototype = ir.FunctionType(result, [INT64] * (len(values) - 1))
    return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), values[1:])


def _emit_load(builder: Any, values: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(values[0], INT64.as_pointer()), "acquire", 8)


def _emit_store(builder: Any, values: Any) -> Any:
    return builder.store_atomic(values[1], builder.inttoptr(values[0], INT64.as_pointer()), "release", 8)


_compile_as(call, types.int32, partial(_emit_call, INT32))
_compile_as(call_for_pointer, types.int64, partial(_emit_call, INT64))
_compile_as(load_acquire, types.int64, _emit_load)
_compile_as(store_release, types.none, _emit_store)


@compiled_methods
class Word(NamedTuple):
    """A number that threads share. What was written before a `store` is seen after the matching `load`."""

    cell: Ints

    def load(self) -> int:
        return load_acquire(self.cell.ctypes.data)

    def store(self, value: int) -> None:
        store_release(self.cell.ctypes.data, value)


def new_word() -> Word:
    return Word(np.zeros(WORDS_PER_CACHE_LINE, np.int64))


def signed(handle: int) -> int:
    """Numba types a number past 2**63 as unsigned, which would be another compilation."""
    return ctypes.c_int64(handle).value


def address_of(function: Any) -> int:
    """Of a ctypes function."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0
