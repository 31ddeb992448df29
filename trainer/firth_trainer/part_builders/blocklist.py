"""The reader of blocklist files."""

from collections.abc import Iterator

import regex

from firth.errors import BadFile, quote_text
from firth.storage.model_directory import StrPath
from firth.text.tokenizer import fold_case
from firth_trainer.readers.decoding import read_lines

MAX_ENTRY_LENGTH = 1024

_CELL = regex.compile(r"""\s*"((?:[^"]|"")*+)"([^,;\t]*)|[^,;\t]+""")


def read_entries(file: StrPath, encoding: str) -> Iterator[str]:
    """Yield the case-folded entry in each line or cell. `# ` starts a comment."""
    for line_number, line in enumerate(read_lines(file, encoding), 1):
        for cell in _split_cells(regex.sub(r"(?:^|\s)#(?:\s.*)?$", "", line.strip())):
            if len(entry := fold_case(" ".join(cell.split()))) > MAX_ENTRY_LENGTH:
                raise BadFile(
                    f"{file}, line {line_number}: expected an entry of at most {MAX_ENTRY_LENGTH:,}"
                    f" characters, got {len(entry):,} in {quote_text(entry, 20)};"
                    " put each word or phrase on its own line"
                )
            if entry:
                yield entry


def _split_cells(line: str) -> list[str]:
    """Split `line` at commas, semicolons and tabs outside quotes; `csv` limits a cell's size."""
    if regex.fullmatch(r"\d+(,\d+)+", line):  # A number such as 1,000 is one entry.
        return [line]
    return [
        match[0] if match[1] is None else match[1].replace('""', '"') + match[2]
        for match in _CELL.finditer(line)
    ]
