"""How every hot loop is compiled."""

import inspect
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from streambss.dsp import Complex

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything of `fastmath` but the promise that no value is NaN or infinite.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile to serial machine code that releases the GIL and, if it can be, is cached."""
    options: dict[str, Any] = {
        "nogil": True,
        "fastmath": FAST_MATH,
        "error_model": "numpy",
        "forceinline": True,  # else a callee rounds differently once it comes from the cache
    }
    function.__qualname__ += _callees(function)  # names the cache
    compiled = numba.jit(function, **options)
    with suppress(RuntimeError):  # numba finds no folder that it may write in
        compiled.enable_caching()
    return cast(Function, compiled)


def _callees(function: Callable[..., Any]) -> str:
    """Checksums of the files that it may compile in, for numba watches only the function's own."""
    compiled = [v for v in function.__globals__.values() if type(v).__module__.startswith("numba")]
    others = {value.__module__ for value in compiled} - {function.__module__}
    files = (Path(inspect.getfile(sys.modules[name])) for name in sorted(others))
    return "".join(f"_{zlib.crc32(file.read_bytes()):x}" for file in files)


def packed(array: Complex) -> Complex:
    """In the one layout that kernels are compiled for."""
    return (
        np.ascontiguousarray(array, np.complex64)
        if array.flags.writeable
        else array.astype(np.complex64, "C")
    )
