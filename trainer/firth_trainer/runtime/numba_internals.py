"""Every use of Numba's private interface. Each item states why no public interface replaces it.

pyproject.toml bounds Numba's version for the sake of this module. Before raising the bound, run
tests/trainer/runtime/test_numba_internals.py, which fails if an item has moved or lost its effect.
"""

from contextlib import suppress
from typing import Any

import numba
from numba.core import codegen
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

# With reference counting, each inlined call that takes an array updates an atomic counter that all
# threads share. No public option disables it. A function compiled without it cannot allocate.
NO_REFERENCE_COUNTING = {"_nrt": False}


def get_target_features() -> str:
    """Return the CPU features that Numba compiles for, such as "+avx,+avx2,-avx512f".

    llvmlite's public list describes the host, and ignores settings such as NUMBA_ENABLE_AVX.
    """
    features = numba.config.CPU_FEATURES
    return str(codegen.get_host_cpu_features() if features is None else features)


def enable_cache(dispatcher: Any, dependency_digest: str) -> None:
    """Cache the machine code of `dispatcher` on disk until its file or `dependency_digest` changes.

    `cache=True` detects changes only in the file that defines a function, so it would run stale code
    after an upgrade changes an inlined module. NUMBA_CACHE_LOCATOR_CLASSES could correct that, but it
    applies to every library in the process, and a locator's base classes are private too.
    """

    class CacheImpl(CompileResultCacheImpl):  # type: ignore[misc]
        def get_filename_base(self, *arguments: Any) -> str:
            # The digest is in the file name because Numba unpickles an index before it checks the
            # index's keys, which fails if an argument's class has been renamed since.
            return f"{super().get_filename_base(*arguments)}.{dependency_digest}"

    class Cache(FunctionCache):  # type: ignore[misc]
        _impl_class = CacheImpl

        def load_overload(self, signature: Any, context: Any) -> Any:
            # Numba's version first imports the whole compiler, which slows every short run.
            rtsys.initialize(context)
            return self._load_overload(signature, context)

    with suppress(RuntimeError):  # No directory is writable, so every process compiles for itself.
        dispatcher._cache = Cache(dispatcher.py_func)
