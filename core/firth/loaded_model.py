"""A version opened for queries, with its index, speller, blocklist and parts."""

import copy
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from firth.arrays import Floats, Ints
from firth.errors import DamagedModel, MissingPart
from firth.parts.blocklist import BLOCKLIST
from firth.parts.model_blocklist import BlocklistMonitor
from firth.parts.spec import PartSpec
from firth.pins import compute_content_digest, locate_version, resolve_pin
from firth.storage.manifest import TRAINING_DIRECTORY as TRAINING_DIRECTORY
from firth.storage.matrix import NORMS_FILE, VECTORS_FILE, EmbeddingMatrix
from firth.storage.model_directory import CONTENT_ID_LENGTH, Pin, StrPath
from firth.storage.subword_rows import load_subwords
from firth.storage.version import Version
from firth.text.blocklist import Blocklist
from firth.text.guessing import GUESS_DIRECTORY, SUFFIX_RULES_FILE, Guesser, GuessTables
from firth.text.masking import PLACEHOLDERS
from firth.text.phrases import join_phrases
from firth.text.segmentation import Segmenter
from firth.text.spelling import Speller
from firth.text.word_parts import PartFinder
from firth.vector_index import VectorIndex

log = logging.getLogger(__name__)


class LoadedModel:
    """The read-only state that queries need. Threads can share one."""

    def __init__(self, version: Version) -> None:
        self.version, self.name, self.manifest = version, version.name, version.manifest
        self.tokenizer = self.manifest.tokenizer
        self.words = version.get_strings("words")
        self._segmenter = Segmenter(self.words)
        self.phrases, self.dimensions = map(version.find_strings, ("phrases", "dimensions"))
        vectors = version.get_array(VECTORS_FILE)
        if vectors.shape != (len(self.words), self.manifest.dim):
            raise version.build_damage_error(
                f"expected vectors of shape {len(self.words), self.manifest.dim}, got {vectors.shape}"
            )
        self.matrix = EmbeddingMatrix(vectors, version.get_array(NORMS_FILE))
        self.centroid: Floats = version.get_array("centre")
        has_counts = version.has_array("counts")
        self.counts: Ints | None = version.get_array("counts") if has_counts else None
        self.subwords = load_subwords(version)
        self._parts: dict[str, Any] = {}
        self._blocklist_monitor = BlocklistMonitor(version.model_directory, version.number)
        self.blocklist = self._load_blocklist()

    def split_text(self, text: str) -> list[str]:
        """Split `text` into words. Unspaced scripts are segmented by the model's vocabulary."""
        return self.tokenizer.split(text, self._segmenter)

    def tokenize(self, text: str) -> list[str]:
        """Split `text` as the trainer split the corpus, with phrases joined."""
        tokens = self.split_text(text)
        return join_phrases(tokens, self.phrases, self.words) if self.phrases else tokens

    def has_part(self, spec: PartSpec[Any]) -> bool:
        return spec.name in self.manifest.parts

    def get_part[T](self, spec: PartSpec[T]) -> T:
        """Return an optional part, loaded on first use. Raise `MissingPart` if it is absent."""
        if spec.name not in self._parts:
            if not self.has_part(spec):
                raise MissingPart(f"{self.name} has no {spec.name} part; `{spec.command}` adds it")
            self._parts[spec.name] = spec.load_part(self.version, self.manifest.parts[spec.name])
        return self._parts[spec.name]  # type: ignore[no-any-return]

    def refresh_blocklist(self) -> Self:
        """Return this model or, if the model's blocklist has changed, a copy with the new list.

        An unchanged list costs two `stat` calls. Raise `DamagedModel` if it cannot be read.
        """
        entries = self._blocklist_monitor.read_entries()
        if entries is self.blocklist.entries:
            return self
        refreshed = copy.copy(self)
        refreshed.blocklist = Blocklist(entries)
        return refreshed

    def _load_blocklist(self) -> Blocklist:
        entries = self._blocklist_monitor.read_entries()
        # The part stores the matching ranks, which saves a scan of the vocabulary.
        with suppress(MissingPart, DamagedModel):
            if (part := self.get_part(BLOCKLIST)).entries == entries:
                return Blocklist(entries, {self.words: part.match_words(self.words)})
        return Blocklist(entries)

    @cached_property
    def content_digest(self) -> str:
        return compute_content_digest(self.manifest)

    @property
    def content_id(self) -> str:
        """The reference that pins this model's text embeddings, such as `wiki@3f9c1a7e`."""
        return f"{self.version.model_name}@{self.content_digest[:CONTENT_ID_LENGTH]}"

    @cached_property
    def index(self) -> VectorIndex | None:
        """The FAISS index, or None if every search must scan the matrix."""
        return VectorIndex.read(self.version)

    @cached_property
    def guesser(self) -> Guesser | None:
        """What guesses unknown words from their parts, or None if n-grams alone compose them."""
        names = [f"{GUESS_DIRECTORY}/{name}" for name in GuessTables._fields]
        if not self.version.has_array(names[0]):
            return None
        rules = self.version.get_strings(SUFFIX_RULES_FILE).list_words()
        finder = PartFinder(self.words, [rule.split(" ") for rule in rules])
        tables = GuessTables(*map(self.version.get_array, names))
        return Guesser(finder, tables, self.matrix.get_unit_rows)

    @cached_property
    def placeholder_ranks(self) -> frozenset[int]:
        """The ranks of the tokens that stand for masked text, such as `<card>`."""
        return frozenset(
            rank for rank in map(self.words.get_rank, PLACEHOLDERS) if rank is not None
        )

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.words)

    @cached_property
    def token_count(self) -> int:
        """The number of tokens in the corpus, or 0 if the model has no counts."""
        return 0 if self.counts is None else int(self.counts.sum())


def open_model(reference: StrPath) -> LoadedModel:
    """Open the version that `reference` names, or else the newest, without reading its files."""
    return LoadedModel(Version(locate_version(reference).absolute()))


def open_verified_model(directory: Path, max_file_bytes: float = float("inf")) -> LoadedModel:
    """Open a version and verify the files that serving reads, up to `max_file_bytes` each."""
    version = Version(directory)
    version.verify_checksums(
        name
        for name, record in version.manifest.files.items()
        if record.bytes <= max_file_bytes and not name.startswith(TRAINING_DIRECTORY)
    )
    return LoadedModel(version)


def open_newest_model(
    model_directory: Path,
    pin: Pin | None = None,
    open_version: Callable[[Path], LoadedModel | None] = open_verified_model,
    on_damage: Callable[[DamagedModel], None] = log.warning,
) -> LoadedModel | None:
    """Return the newest version that satisfies `pin` and that `open_version` accepts."""
    for candidate in resolve_pin(model_directory, pin):
        try:
            if model := open_version(model_directory / str(candidate)):
                return model
        except DamagedModel as error:
            on_damage(error)
    return None
