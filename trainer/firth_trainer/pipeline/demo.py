"""A corpus that every installation has: the prose in the source of Python, NumPy and SciPy."""

import re
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import firth
from firth_trainer.pipeline.training import train
from firth_trainer.runtime.progress import Progress

SKIPPED_DIRECTORIES = {
    "site-packages",
    "dist-packages",
    "test",
    "tests",
    "encodings",
    "__pycache__",
}

_DOCSTRING_OR_COMMENT = re.compile(r'"""(.*?)"""|((?:^[ \t]*# .*?\n)+)', re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"(?<!\S)[A-Za-z]{2,}[,.;:]?(?!\S)")


def _find_source_files() -> Iterator[Path]:
    specs = map(find_spec, ("numpy", "scipy"))
    roots = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    for root in (Path(sysconfig.get_path("stdlib")), *roots):
        for directory, subdirectories, names in root.walk():
            subdirectories[:] = sorted(set(subdirectories) - SKIPPED_DIRECTORIES)
            yield from (directory / name for name in sorted(names) if name.endswith(".py"))


def _is_prose(line: str) -> bool:
    return ">>>" not in line and 2 * len(_WORD.findall(line)) > len(line.split())


def read_paragraphs() -> Iterator[str]:
    for path in _find_source_files():
        source = path.read_text("utf-8", errors="replace")
        for docstring, comment in _DOCSTRING_OR_COMMENT.findall(source):
            yield " ".join(filter(_is_prose, (docstring or comment.replace("#", "")).splitlines()))


def train_demo(output_directory: Path, progress: Progress) -> firth.Model:
    # Licences and parameter lists repeat, so each paragraph is used only once.
    texts = dict.fromkeys(filter(None, read_paragraphs()))
    return train(texts=texts, output=output_directory, dim=100, epochs=12, progress=progress)
