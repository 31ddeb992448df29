"""Publication of a draft: its remaining arrays, its index and the parts that it inherits."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import firth
from firth.arrays import Array, Ints
from firth.loaded_model import LoadedModel, open_newest_model
from firth.search.embedding import compute_centroid
from firth.storage.draft import Draft, DraftVersion
from firth.storage.manifest import Manifest
from firth.storage.matrix import NORMS_FILE, EmbeddingMatrix
from firth.storage.model_directory import create_lock
from firth.text.ngrams import NgramScheme
from firth.text.terms import TermSplitter
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary
from firth.vector_index import INDEX_FILE
from firth.versioning.publishing import publish_draft, rebase_version
from firth_trainer.part_builders.dictionary import build_default_dictionary
from firth_trainer.publisher.inheritance import inherit_parts
from firth_trainer.publisher.quantization import quantize_subwords
from firth_trainer.publisher.rows import open_vectors
from firth_trainer.publisher.shrinkage import check_word_count
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings import BuildSettings

if TYPE_CHECKING:  # Reading text imports Numba.
    from firth_trainer.corpus.training_text import TrainingText


class VersionContents(NamedTuple):
    """The contents of a version apart from the vectors and subwords already in its draft."""

    words: list[str]
    counts: Ints | None
    tokenizer: Tokenizer
    scheme: NgramScheme | None
    method: str
    details: dict[str, Any]
    lists: dict[str, list[str]]
    """Further lists of strings: the `phrases`, and the names of the `dimensions`."""
    parts: Mapping[str, dict[str, Any]] = {}
    """The records of the parts that are already in the draft."""
    text: TrainingText | None = None
    """The text that the vectors were trained on."""
    bigrams: tuple[Array, Array] | None = None
    """The result of `count_bigrams` for that text."""


def publish_version(
    draft: Draft,
    contents: VersionContents,
    settings: BuildSettings,
    progress: Progress,
    parent: LoadedModel | None = None,
) -> firth.Model:
    """Complete and publish `draft`, with the parts of `parent` and of the previous version.

    The blocklist of `parent` is added to the model's, even with `drop_parts`.
    """
    check_word_count(draft.model_directory, len(contents.words), settings)
    # fastText's own rows stay exact, and `refine` links those of its parent.
    if contents.scheme and (
        contents.method not in ("import", "refine") or "fit" in contents.details
    ):
        quantize_subwords(draft)
    matrix = EmbeddingMatrix(open_vectors(draft))
    words = Vocabulary.from_words(contents.words)
    draft.save_strings("words", words)
    lists = {name: Vocabulary.from_words(items) for name, items in contents.lists.items() if items}
    for name, strings in lists.items():
        draft.save_strings(name, strings)
    draft.save_array(NORMS_FILE, matrix.norms)
    draft.save_array("centre", centroid := compute_centroid(matrix, contents.counts))
    if contents.counts is not None:
        draft.save_array("counts", contents.counts)
    parts: dict[str, Any] = dict(contents.parts)
    if contents.text:
        from firth_trainer.part_builders.texts.fitting import WordSpace
        from firth_trainer.publisher.text_table import build_default_table

        splitter = TermSplitter(contents.tokenizer, words, lists.get("phrases"))
        parts |= build_default_table(contents.text, WordSpace(splitter, matrix, centroid), parent)

    progress(Status("Indexing"))
    # FAISS is imported only after the training matrices are freed.
    from firth_trainer.publisher.indexing import build_index

    index = build_index(matrix, draft.get_path(INDEX_FILE), settings.threads)
    progress(Status("Publishing"))
    manifest = Manifest(
        created=0,
        words=len(words),
        dim=matrix.dim,
        tokenizer=contents.tokenizer,
        subwords=contents.scheme,
        method=contents.method,
        details=contents.details,
        index=index,
    )
    version = DraftVersion(draft, manifest)
    with create_lock(draft.model_directory, "publication"):
        if parent and parent.version.model_directory.samefile(draft.model_directory):
            parent = LoadedModel(rebase_version(parent.version))
        # Opened last, so that a part added during a long run is inherited.
        previous = None if settings.drop_parts else open_newest_model(draft.model_directory)
        sources = [] if settings.drop_parts else list(filter(None, (parent, previous)))
        parts |= build_default_dictionary(
            draft, contents.words, contents.tokenizer, contents.bigrams, parent, sources
        )
        for source in sources:
            parts |= inherit_parts(source, draft, version, matrix, parts, contents.text)
        records = {name: record for name, record in parts.items() if record is not None}
        manifest = manifest.model_copy(update={"created": int(time.time()), "parts": records})
        entries = parent.refresh_blocklist().blocklist.entries if parent else frozenset()
        return firth.load(publish_draft(draft, manifest, entries))
