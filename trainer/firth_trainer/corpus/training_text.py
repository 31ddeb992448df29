"""The text of a training run, which the parts that are rebuilt from it read a second time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import xxhash

from firth.errors import TrainingFailed
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath, parse_path
from firth_trainer.corpus.document_sample import DocumentSample, sample_passages
from firth_trainer.readers.corpus import read_documents, read_sources
from firth_trainer.readers.decoding import BLOCK_BYTES
from firth_trainer.readers.sources import STDIN, find_sources, is_url
from firth_trainer.runtime.progress import Progress
from firth_trainer.settings import CorpusSettings, GroupingSettings, ReadingSettings


def read_paths(
    paths: Sequence[StrPath], settings: ReadingSettings, draft: Draft, progress: Progress
) -> Iterator[str]:
    with find_sources(paths, draft, progress) as sources:
        yield from read_sources(sources, settings, progress, draft.work_directory)


def read_document_lines(
    paths: Sequence[StrPath], settings: ReadingSettings, draft: Draft, progress: Progress
) -> Iterator[str]:
    """Yield the text with one document, or one group of items, on each line."""
    if isinstance(settings, GroupingSettings) and settings.group_by:
        yield from read_paths(paths, settings, draft, progress)
        return
    with find_sources(paths, draft, progress) as sources:
        for document in read_documents(sources, settings, progress):
            yield document.replace("\n", " ") + "\n"


def update_digest(digest: xxhash.xxh3_128, pieces: Iterable[str]) -> Iterator[str]:
    """Yield `pieces`, and add each to `digest`."""
    for piece in pieces:
        digest.update(piece.encode(errors="surrogatepass"))
        yield piece


def hash_paths(paths: Sequence[StrPath], settings: ReadingSettings) -> list[str]:
    """Return a hash of each file name or URL, so that a manifest can identify it but not show it."""
    names = (name for name in map(str, paths) if not _is_stream(name))
    locations = (name if is_url(name) else parse_path(name).resolve() for name in names)
    keys = (f"{location}\0{settings.text_field}" for location in locations)
    return sorted({xxhash.xxh3_64_hexdigest(key.encode(errors="surrogatepass")) for key in keys})


def _is_stream(name: str) -> bool:
    path = Path(name)
    return name == STDIN or (path.exists() and not path.is_file() and not path.is_dir())


@dataclass
class TrainingText:
    """Files are read again. Other input is copied to the draft's work directory, if it is needed."""

    paths: Sequence[StrPath]
    """Empty if the text is an iterable."""
    settings: CorpusSettings
    draft: Draft
    progress: Progress
    is_update: bool
    """Whether the text is added to an earlier version's (`--from`), and does not replace it."""
    is_needed: bool = False
    _sample: DocumentSample | None = field(default=None, init=False)

    @property
    def _copy_path(self) -> Path:
        return self.draft.work_directory / "corpus.txt"

    @property
    def _is_rereadable(self) -> bool:
        names = list(map(str, self.paths))
        return bool(names) and not any(is_url(name) or _is_stream(name) for name in names)

    def copy_pieces(self, pieces: Iterable[str]) -> Iterator[str]:
        """Yield the `pieces` of the first pass, sample them, and save them for `read_pieces`."""
        self._sample = DocumentSample()
        pieces = self._sample.add_pieces(pieces)
        if self._is_rereadable or not self.is_needed:
            yield from pieces
            return
        with self._copy_path.open("w", encoding="utf-8", newline="") as file:
            for piece in pieces:
                file.write(piece)
                yield piece

    def read_pieces(self) -> Iterator[str]:
        if self._copy_path.exists():
            with self._copy_path.open(encoding="utf-8", newline="") as file:
                yield from iter(partial(file.read, BLOCK_BYTES), "")
        elif self._is_rereadable:
            yield from read_paths(self.paths, self.settings, self.draft, self.progress)
        else:
            raise TrainingFailed(
                "a part that must be rebuilt from the corpus was added during this run, and the"
                " corpus cannot be read twice; nothing was published, so train again"
            )

    def read_document_lines(self) -> Iterator[str]:
        """Yield the text with one document on each line. A copy has only its original lines."""
        if self._is_rereadable:
            return read_document_lines(self.paths, self.settings, self.draft, self.progress)
        return self.read_pieces()

    def list_passages(self) -> list[str]:
        """Return a sample of the passages. After a cluster's first pass, this reads the files."""
        if self._sample:
            return self._sample.list_passages()
        return sample_passages(read_paths(self.paths, self.settings, self.draft, self.progress))

    def compute_digest(self) -> str:
        digest = xxhash.xxh3_128()
        for _ in update_digest(digest, self.read_pieces()):
            pass
        return digest.hexdigest()
