"""Printing of results to standard output."""

import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from firth.rendering.text import escape_controls as escape_controls


def print_json(content: Any) -> None:
    """Print `content` in UTF-8, as JSON requires, whatever the encoding of standard output."""
    import orjson

    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY) + b"\n")
    sys.stdout.buffer.flush()


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` in columns aligned with spaces, so that `awk` can split them."""
    from rich.cells import cell_len

    cells = [[escape_controls(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]
    for row in cells:
        padded = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=False)
        )
        print("  ".join(padded).rstrip())
