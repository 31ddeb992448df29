"""Selection of the vector file and its word list among the files that a source names."""

import logging
import shlex
from pathlib import Path, PurePath

from firth.errors import BadFile, FirthError, InvalidRequest
from firth.formats.base import UnknownFormat
from firth.formats.detect import open_vector_file
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath
from firth_trainer.importers.pretrained import PRETRAINED_CHECKSUMS, fetch_pretrained
from firth_trainer.importers.vector_file import ImportedVectors, convert_vector_file
from firth_trainer.importers.word_list import WordList, read_matrix_words
from firth_trainer.readers.sources import Source, find_sources
from firth_trainer.runtime.progress import Progress
from firth_trainer.settings import ImportSettings

MAX_LISTED_FILES = 8

log = logging.getLogger(__name__)


def _has_vectors(source: Source, work_directory: Path, encoding: str) -> bool:
    """Return whether `source` is a vector file, even a damaged one."""
    try:
        with source.open() as stream:
            # One number for each word is a vocabulary with counts.
            return open_vector_file(stream, work_directory, encoding).dim > 1
    except FirthError as error:
        return not isinstance(error, UnknownFormat)


def _select_vector_file(sources: list[Source], work_directory: Path, encoding: str) -> Source:
    """Return the only one of `sources` that holds vectors."""
    if len(sources) == 1:
        return sources[0]
    candidates = [source for source in sources if _has_vectors(source, work_directory, encoding)]
    if len(candidates) == 1:
        log.info("reading %s", candidates[0].name)
        return candidates[0]
    if not candidates:
        names = ", ".join(PurePath(source.name).name for source in sources[:MAX_LISTED_FILES])
        raise BadFile(f"found no vectors in any of {len(sources)} files ({names})")
    commands = [f"firth import {shlex.quote(source.name)}" for source in candidates]
    raise BadFile(
        f"found vectors in {len(candidates)} files; import one of them: "
        + "; ".join(commands[:MAX_LISTED_FILES])
    )


def _read_words(
    sources: list[Source],
    vector_file: Source,
    draft: Draft,
    settings: ImportSettings,
    progress: Progress,
) -> WordList | None:
    """Return the words of `settings.words`, or else of the labels in an Embedding Projector export."""
    if not settings.words:
        name = vector_file.name.removesuffix("vectors.tsv") + "metadata.tsv"
        labels = next((source for source in sources if source.name == name), None)
        return read_matrix_words(labels, settings.encoding) if labels else None
    with find_sources([settings.words], draft, progress) as files:
        if len(files) != 1:
            raise InvalidRequest(f"words: expected 1 file, got {len(files)}", "words")
        return read_matrix_words(files[0], settings.encoding)


def convert_source(
    source: StrPath, draft: Draft, max_words: int, settings: ImportSettings, progress: Progress
) -> ImportedVectors:
    """Write the vectors of the file, archive, directory, URL or published name `source` into `draft`."""
    if str(source) in PRETRAINED_CHECKSUMS and not Path(source).is_file():
        source = fetch_pretrained(str(source), progress)
    with find_sources([source], draft, progress) as files:
        file = _select_vector_file(files, draft.work_directory, settings.encoding)
        word_list = _read_words(files, file, draft, settings, progress)
        return convert_vector_file(file, word_list, draft, max_words, settings, progress)
