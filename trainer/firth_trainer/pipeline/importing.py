"""The import pipeline: convert another tool's vectors, and publish them as a version."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

import firth
from firth.arrays import Ints, split_rows
from firth.errors import InvalidRequest
from firth.parts import encoder
from firth.storage.draft import Draft, create_draft
from firth.storage.manifest import MAX_WORDS
from firth.storage.model_directory import StrPath, to_path_list
from firth.text.tokenizer import RULES_VERSION, Tokenizer
from firth_trainer.importers.encoder import convert_encoder, is_encoder, open_vocabulary_model
from firth_trainer.importers.in_memory import VectorsInMemory, convert_matrix
from firth_trainer.importers.selection import convert_source
from firth_trainer.importers.vector_file import ImportedVectors
from firth_trainer.publisher.inheritance import check_parts
from firth_trainer.publisher.publication import VersionContents, publish_version
from firth_trainer.publisher.rows import get_vectors_path, open_row_writer, open_vectors
from firth_trainer.readers.sources import find_sources
from firth_trainer.runtime.progress import Progress, ignore_progress
from firth_trainer.settings import ImportSettings


def import_vectors(
    source: StrPath | VectorsInMemory,
    output: StrPath,
    *,
    counts: StrPath | Sequence[StrPath] | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> firth.Model:
    """Publish another tool's vectors as the next version of `output`.

    `source` is a path, a URL or a published name; a pair `(words, matrix)` or a gensim `KeyedVectors`;
    or an ONNX encoder, as `hf:NAME` or a directory, with a `vocabulary`. `counts` is a corpus whose
    frequencies put the words in order.
    The options are those of `firth import`, such as `max_words` or `subwords="off"`.
    """
    settings = ImportSettings.parse(options)
    with (
        create_draft(output) as draft,
        find_sources(to_path_list(counts), draft, progress) as corpus_sources,
    ):
        has_encoder = isinstance(source, str | os.PathLike) and is_encoder(source, settings)
        _check_options(source, has_encoder, settings)
        check_parts(draft.model_directory, settings, [encoder.NAME] if has_encoder else [])
        # With `counts`, the vocabulary is truncated only after sorting.
        max_words = MAX_WORDS if corpus_sources else settings.max_words
        parts = {}
        if has_encoder:
            imported, parts[encoder.NAME] = convert_encoder(
                str(source), draft, max_words, settings, progress
            )
        elif isinstance(source, str | os.PathLike):
            imported = convert_source(source, draft, max_words, settings, progress)
        else:
            imported = convert_matrix(source, draft, max_words, settings)
        if corpus_sources:
            from firth_trainer.importers.frequencies import count_words
            from firth_trainer.readers.corpus import read_sources

            text = read_sources(corpus_sources, settings, progress)
            _sort_by_count(imported, count_words(imported.words, text), settings.max_words, draft)

        # fastText's vectors for unknown words depend on their case.
        keep_case = bool(imported.scheme) or any(word.lower() != word for word in imported.words)
        details: dict[str, Any] = {
            "format": imported.format,
            "settings": settings.model_dump(exclude={"vocabulary", "words"}),
        }
        if settings.scheme and not imported.scheme:
            from firth_trainer.publisher.subword_fitting import fit_subwords

            imported.scheme, details["fit"] = fit_subwords(
                draft, imported.raw_words, settings, progress
            )
        tokenizer = Tokenizer("imported", keep_case=keep_case, version=RULES_VERSION)
        contents = VersionContents(
            imported.words,
            imported.counts,
            tokenizer,
            imported.scheme,
            "import",
            details,
            {},
            parts,
        )
        del imported  # Frees `raw_words` before indexing.
        parent = open_vocabulary_model(settings)
        return publish_version(draft, contents, settings, progress, parent)


def _check_options(source: object, has_encoder: bool, settings: ImportSettings) -> None:
    """Raise `InvalidRequest` for an option that does not apply to this kind of source."""
    is_applicable = {
        "vocabulary": (has_encoder, "an encoder"),
        "strip": (not has_encoder, "vectors with keys of their own"),
        "words": (
            not has_encoder and isinstance(source, str | os.PathLike),
            "a file without words",
        ),
    }
    for name, (applies, description) in is_applicable.items():
        if getattr(settings, name) and not applies:
            raise InvalidRequest(f"{name}: applies only to {description}; omit it", name)


def _sort_by_count(imported: ImportedVectors, counts: Ints, max_words: int, draft: Draft) -> None:
    """Keep the `max_words` most frequent words, in order, in `imported` and the draft's vectors."""
    order = np.argsort(-counts, kind="stable")[:max_words]
    imported.words = [imported.words[i] for i in order]
    imported.raw_words = [imported.raw_words[i] for i in order]
    imported.counts = counts[order]
    unsorted = open_vectors(draft)
    get_vectors_path(draft).unlink()  # The memory map keeps the old file readable.
    with open_row_writer(get_vectors_path(draft), unsorted.shape[1]) as writer:
        for block in split_rows(len(order), unsorted.shape[1]):
            writer.append(unsorted[order[block]])
