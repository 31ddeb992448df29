"""Text tables of vectors, as pandas, R, spreadsheets and `numpy.savetxt` write them."""

import struct
from contextlib import suppress
from typing import override

import numpy as np
import orjson

from firth.errors import quote_text
from firth.formats.base import Cursor
from firth.formats.table_layout import MISSING_VALUES, Cells, TableLayout
from firth.formats.word2vec import TextFile


class TableFile(TextFile):
    def __init__(self, cursor: Cursor, declared_rows: int | None, layout: TableLayout) -> None:
        super().__init__(cursor, declared_rows, layout.dim)
        cursor.skip(layout.header_bytes)
        self.format, self.has_keys, self._layout = "table", layout.key_column is not None, layout
        self._padding = b" \t\r\n" + layout.dialect.delimiter

    @override
    def _parse_row(self, line: bytes) -> tuple[bytes, bytes]:
        self._row_count += 1
        layout = self._layout
        cells = layout.dialect.split_cells(line)
        if len(cells) != layout.width:
            raise self._cursor.build_error(
                f"is damaged at row {self._row_count:,}: expected {layout.width} columns,"
                f" got {len(cells)}"
            )
        key = b"" if layout.key_column is None else cells[layout.key_column].strip()
        return key, self._parse_values(cells[layout.value_columns])

    def _parse_values(self, cells: Cells) -> bytes:
        """Return `cells` as float32. A missing value becomes NaN."""
        numbers = self._layout.dialect.normalize_number(b"\n".join(cells))
        if b"r" not in numbers and b"l" not in numbers:  # No JSON true or false.
            with suppress(ValueError, struct.error, OverflowError):
                return self._pack(*orjson.loads(b"[%s]" % numbers.replace(b"\n", b",")))
        values = []
        for cell in map(self._layout.dialect.normalize_number, cells):
            try:
                values.append(np.nan if cell in MISSING_VALUES else float(cell))
            except ValueError:
                raise self._cursor.build_error(
                    f"is damaged at row {self._row_count:,}: expected a number,"
                    f" got {quote_text(cell.decode(errors='replace'))}"
                ) from None
        with np.errstate(over="ignore"):
            return np.array(values, "<f4").tobytes()

    @override
    def _check_last_row(self, line: bytes, previous: bytes) -> None:
        """Reject a last row that lacks columns. Spreadsheets vary the digit count, so it is no evidence."""
        cells = self._layout.dialect.split_cells(line)
        if line.strip(self._padding) and len(cells) < self._layout.width:
            raise self._build_truncation_error(self._row_count + 1)
