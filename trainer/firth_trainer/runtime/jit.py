"""Decorators that compile with Numba: without the GIL, and cached on disk where possible."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import xxhash

from firth.text import ngrams
from firth_trainer.runtime import numba_internals
from firth_trainer.runtime.numba_internals import NO_REFERENCE_COUNTING

# The files whose functions or compiler options enter the machine code of other files.
SHARED_SOURCES = (
    *sorted(Path(__file__).parent.with_name("kernels").glob("*.py")),
    *map(Path, (ngrams.__file__, numba_internals.__file__, __file__)),
)
_SHARED_DIGEST = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in SHARED_SOURCES))


def compile_function[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile a function that may allocate arrays. `options` are passed to `numba.njit`."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    numba_internals.enable_cache(dispatcher, _SHARED_DIGEST)
    return cast(F, dispatcher)


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a hot loop without reference counting. It cannot allocate arrays."""
    return compile_function(function, **NO_REFERENCE_COUNTING)


def compile_reduction[F: Callable[..., Any]](function: F) -> F:
    """Compile a hot loop whose sums may be reordered, so that they can be vectorised."""
    return compile_function(function, fastmath={"reassoc", "contract"}, **NO_REFERENCE_COUNTING)


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a step of a kernel, which LLVM inlines. It cannot be called from Python."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(F, numba.njit(error_model="numpy", **options, **NO_REFERENCE_COUNTING)(function))


def compile_macro[F: Callable[..., Any]](function: F) -> F:
    """Inline a function before type inference, so that it can take a function as an argument."""
    return cast(F, numba.njit(inline="always")(function))
