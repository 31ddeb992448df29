"""Division of a corpus's files into shards, and their assignment to workers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO

from firth_trainer.readers.archives import is_archive, split_member_path
from firth_trainer.readers.corpus import create_context, extract_text, open_files
from firth_trainer.readers.decoding import decode_blocks
from firth_trainer.readers.records import Layout, read_contents
from firth_trainer.readers.report import ReadReport
from firth_trainer.readers.sources import open_sources
from firth_trainer.runtime.progress import ignore_progress
from firth_trainer.settings import ReadingSettings

MAX_BOUNDARY_SEARCH_BYTES = 1 << 20
# Text with no line end nearby is split after a letter, since a space after a digit may be in a number.
_BOUNDARY_PATTERNS: dict[Layout, list[re.Pattern[bytes]]] = {
    "JSON Lines": [re.compile(rb"\n")],
    "plain text": [re.compile(rb"\n"), re.compile(rb"[A-Za-z] ")],
}


class _RangeReader:
    def __init__(self, name: str, file: IO[bytes], end: int) -> None:
        self.name, self._file, self._end = name, file, end

    def read(self, size: int, /) -> bytes:
        return self._file.read(min(size, self._end - self._file.tell()))


@dataclass(frozen=True)
class Shard:
    """A byte range of a file if `layout` is set, and otherwise the whole file."""

    path: Path
    start: int
    end: int
    layout: Layout | None = None
    text_field: str | None = None
    """The field that the start of the file selects, which its later records might not."""

    def read_text(self, settings: ReadingSettings, report: ReadReport) -> Iterator[str]:
        with ExitStack() as stack:
            if not self.layout:
                sources = open_sources(self.path, stack)
                for contents, context in open_files(sources, settings, ignore_progress, report):
                    yield from extract_text(contents, context)
                return
            file = stack.enter_context(self.path.open("rb"))
            file.seek(self.start)
            name = f"{self.path} from byte {self.start:,}" if self.start else str(self.path)
            blocks = decode_blocks(_RangeReader(name, file, self.end), settings.encoding)
            settings = settings.model_copy(update={"text_field": self.text_field})
            context = create_context(name, settings, report)
            context.is_continuation = self.start > 0
            yield from extract_text(read_contents(blocks, "", context, self.layout), context)


def _inspect_file(path: Path, settings: ReadingSettings) -> tuple[Layout | None, str | None]:
    """Return the layout and text field of uncompressed text or JSON Lines, and otherwise Nones."""
    if is_archive(split_member_path(path)[0].name) or "\n".encode(settings.encoding) != b"\n":
        return None, None
    with ExitStack() as stack:
        sources = open_sources(path, stack)
        if not stack.enter_context(sources[0].open()).path:
            return None, None
        files = stack.enter_context(
            closing(open_files(sources, settings, ignore_progress, ReadReport()))
        )
        contents, context = next(files)
        layout = next((name for name in _BOUNDARY_PATTERNS if name == contents.format_name), None)
        if layout:
            next(extract_text(contents, context), None)
        return layout, context.selected_field


def _get_stored_size(path: Path) -> int:
    return split_member_path(path)[0].stat().st_size


def _split_file(path: Path, offsets: Sequence[int], settings: ReadingSettings) -> list[Shard]:
    """Split the file at the first boundary after each of `offsets`, if it can be split."""
    size, boundaries = _get_stored_size(path), set()
    layout, text_field = _inspect_file(path, settings) if offsets else (None, None)
    if not layout:
        return [Shard(path, 0, size)]
    with path.open("rb") as file:
        for offset in offsets:
            file.seek(offset)
            data = file.read(MAX_BOUNDARY_SEARCH_BYTES)
            matches = (pattern.search(data) for pattern in _BOUNDARY_PATTERNS[layout])
            if match := next(filter(None, matches), None):
                boundaries.add(offset + match.end())
    return [
        Shard(path, *bounds, layout, text_field)
        for bounds in pairwise(sorted({0, size, *boundaries}))
    ]


def assign_shards(
    paths: Sequence[Path], worker_count: int, settings: ReadingSettings
) -> list[list[Shard]]:
    """Return each worker's consecutive shards, of about equal total size.

    The result has fewer than `worker_count` entries if the files cannot be split.
    """
    sizes = [_get_stored_size(path) for path in paths]
    total, file_start = sum(sizes) + 1, 0
    splits = [total * worker // worker_count for worker in range(1, worker_count)]
    shards_by_worker: list[list[Shard]] = [[] for _ in range(worker_count)]
    for path, size in zip(paths, sizes, strict=True):
        offsets = [split - file_start for split in splits if file_start < split < file_start + size]
        for shard in _split_file(path, offsets, settings):
            midpoint = file_start + (shard.start + shard.end) // 2
            shards_by_worker[midpoint * worker_count // total].append(shard)
        file_start += size
    return [shards for shards in shards_by_worker if shards]
