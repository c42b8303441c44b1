"""How kernels are compiled and cached."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels read and write NumPy records by attribute, which no annotation can describe.
Record = Any
Rows = Any

# Numba's cache notices a change to a function's own file, but not to the kernels that it calls.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))

# No blanket fastmath: NaN and infinity have meanings here.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A kernel for inner loops, where a call would cost more than its body."""
    compiler = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compiler(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait. Numba raises this event only when the cache has no answer."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("nptas."):
            self.said = True
            print("Compiling kernels that are not cached yet: up to a minute.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
