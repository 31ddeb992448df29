"""These tests fail if a Numba release moves a private name that Firth uses, or changes its effect."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core.registry import cpu_target

import firth_trainer
from firth_trainer.runtime.numba_internals import (
    NO_REFERENCE_COUNTING,
    enable_cache,
    get_target_features,
)

PROGRAM = """
import json, pathlib, sys
import numba, numpy as np
import dependency
from firth_trainer.runtime.numba_internals import enable_cache

@numba.njit
def create_array(argument):
    return np.full(1, argument.value + dependency.OFFSET)

enable_cache(create_array, sys.argv[1])
print(json.dumps({
    "result": int(create_array(dependency.ARGUMENT)[0]),
    "cache_hits": sum(create_array.stats.cache_hits.values()),
    "imported_compiler": "numba.np.linalg" in sys.modules,
}))
"""

DEPENDENCY = """
from typing import NamedTuple
class {name}(NamedTuple):
    value: int
ARGUMENT = {name}(10)
OFFSET = {offset}
"""


def run_python(*arguments, **environment):
    command = [sys.executable, "-B", *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True, timeout=120)


def test_cache_loads_without_compiler_and_is_invalidated_by_digest(tmp_path):
    def run_program(digest):
        return json.loads(
            run_python(tmp_path / "program.py", digest, NUMBA_CACHE_DIR=str(tmp_path))
        )

    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "dependency.py").write_text(DEPENDENCY.format(name="Original", offset=1))
    assert run_program("a") == {"result": 11, "cache_hits": 0, "imported_compiler": True}
    assert run_program("a") == {"result": 11, "cache_hits": 1, "imported_compiler": False}
    # The old index cannot be unpickled once the argument's class is renamed.
    (tmp_path / "dependency.py").write_text(DEPENDENCY.format(name="Renamed", offset=2))
    assert run_program("b") == {"result": 12, "cache_hits": 0, "imported_compiler": True}


def test_function_runs_without_cache_directory():
    # Numba finds no cache directory for a function that has no source file.
    dispatcher = numba.njit(eval("lambda: 7"))
    enable_cache(dispatcher, "a")
    assert (dispatcher(), dispatcher.stats.cache_path) == (7, None)


@pytest.mark.parametrize(("options", "expected"), [({}, True), (NO_REFERENCE_COUNTING, False)])
def test_option_removes_reference_counting(options, expected):
    def sum_selected(a, b):
        return add_values(a if len(a) > len(b) else b)

    add_values = numba.njit(**options)(lambda values: values.sum())
    dispatcher = numba.njit("f4(f4[:], f4[:])", no_cpython_wrapper=True, **options)(sum_selected)
    assert ("NRT_incref" in dispatcher.inspect_llvm(dispatcher.signatures[0])) == expected


def test_target_features_are_those_that_numba_compiles_for():
    *_, expected = cpu_target.target_context.codegen().magic_tuple()
    assert get_target_features() == expected


def test_only_one_module_imports_numba_internals():
    importers = {
        path.name
        for path in Path(firth_trainer.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("numba.core")
        # Numba's guide to extensions documents cgutils.
        if [alias.name for alias in node.names] != ["cgutils"]
    }
    assert importers == {"numba_internals.py"}
