"""Formats that Firth does not read as text, recognised so that an error can name them."""

import re
from pathlib import PurePath

from firth.errors import BadFile

_TO_TEXT, _TO_TABLE = "convert it to plain text first", "export it as CSV or Parquet first"
_OMIT = "omit it, for example with a glob such as 'corpus/**/*.txt'"

# Each format's pattern at the start of the file, its suffixes, its description and the remedy.
_FORMATS: list[tuple[bytes | None, str, str, str]] = [
    (rb"%PDF-\d", "", "a PDF file", "extract its text first, for example with pdftotext"),
    (None, ".xlsx .xlsm .xlsb .ods .numbers", "a spreadsheet (Excel or similar)", "save it as CSV"),
    (None, ".docx .docm .odt .pages", "a Word or similar document", _TO_TEXT),
    (None, ".pptx .odp", "a PowerPoint or similar presentation", _TO_TEXT),
    (None, ".epub .mobi", "an e-book (EPUB or MOBI)", _TO_TEXT),
    (
        rb"\xd0\xcf\x11\xe0",
        "",
        "a Microsoft Office file (Word, Excel...)",
        "save it as text or CSV",
    ),
    (rb"\{\\rtf", "", "an RTF document", _TO_TEXT),
    (rb"PK\x03\x04", "", "a zip archive or an Office file", "extract it, or pass it as FILE.zip"),
    (rb".{257}ustar(?:\0|  \0)", "", "a tar archive", "extract it, or pass it as FILE.tar"),
    (rb"7z\xbc\xaf", "", "a 7z archive", "extract it first"),
    (rb"Rar!\x1a", "", "a RAR archive", "extract it first"),
    (rb"\x04\x22\x4d\x18", "", "compressed with LZ4", "decompress it first"),
    (rb"SQLite format 3\0", "", "a SQLite database", _TO_TABLE),
    (rb"ARROW1\0|FEA1\0", ".arrow .feather", "an Arrow or Feather file", _TO_TABLE),
    (rb"Obj\x01", "", "an Avro file", _TO_TABLE),
    (None, ".orc", "an ORC file", _TO_TABLE),
    (rb"\x89HDF", "", "an HDF5 file", _TO_TABLE),
    (rb"\x93NUMPY", "", "a NumPy array", _TO_TABLE),
    (rb"\x80[\x04\x05]\x95", ".pkl .pickle", "a Python pickle", _TO_TABLE),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "", "a binary image file", _OMIT),
    (None, ".ipynb", "a Jupyter notebook", "convert it with `jupyter nbconvert --to markdown`"),
    (rb"WARC/[01]\.\d+\r?\n", "", "a WARC web archive", "extract its pages first"),
    (
        rb"From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d",
        ".mbox .eml .mht .mhtml",
        "e-mail (mbox or MIME)",
        "extract the message bodies first",
    ),
]
_PATTERNS = [pattern and re.compile(pattern, re.DOTALL) for pattern, *_ in _FORMATS]


def reject_unsupported_format(head: bytes, name: str) -> None:
    """Raise `BadFile` if the first bytes or the suffix of file `name` show an unsupported format."""
    suffix = PurePath(name.lower()).suffix
    for pattern, (_, suffixes, description, remedy) in zip(_PATTERNS, _FORMATS, strict=True):
        if (pattern and pattern.match(head)) or suffix in suffixes.split():
            raise BadFile(f"{name} is {description}, which Firth does not read; {remedy}")
