import ast
import subprocess
import sys
from pathlib import Path

import firth_trainer


def test_typed_imports_match_runtime_exports():
    tree = ast.parse(Path(firth_trainer.__file__).read_text())
    typed = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert typed == {getattr(firth_trainer, name).__name__ for name in firth_trainer.__all__}


def test_package_import_is_lazy():
    code = "import sys, firth_trainer; print({'numba', 'faiss', 'scipy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
