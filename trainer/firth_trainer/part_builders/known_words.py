"""The shared steps of the parts that count a corpus's words, as far as the model has them.

Such a part never has a word that was too rare for the vectors. So the digest of the training text,
which `--if-changed` compares, covers everything that the part can reveal.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Ints
from firth.errors import TrainingFailed
from firth.loaded_model import LoadedModel
from firth.parts.spec import PartRecord
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath, to_path_list
from firth.text.vocabulary import ABSENT
from firth_trainer.corpus.encoded import report_special_tokens, write_token_ids
from firth_trainer.corpus.id_file import DROPPED, renumber_ids
from firth_trainer.corpus.phrases import apply_phrase_rules
from firth_trainer.corpus.training_text import TrainingText, hash_paths
from firth_trainer.part_builders.spec import InheritPart, PartContext, RebuildPlan
from firth_trainer.part_builders.text_origin import (
    describe_origin,
    must_rebuild,
    select_rebuild_text,
)
from firth_trainer.runtime.progress import Progress
from firth_trainer.settings.study import CorpusPartSettings


class KnownText(NamedTuple):
    """A corpus without the words that the model lacks. `words` are most frequent first."""

    words: list[str]
    counts: Ints
    path: Path
    """A file of int32 indexes into `words`, with one `LINE_END` after each line."""


@dataclass(frozen=True)
class KnownWordsBuilder[S: CorpusPartSettings]:
    """The functions of a `PartBuilder`, for a part that `write_part` makes from a `KnownText`."""

    name: str
    settings_class: type[S]
    read_paths: Callable[[Sequence[StrPath], S, Draft, Progress], Iterator[str]]
    read_training_text: Callable[[TrainingText], Iterator[str]]
    write_part: Callable[[PartContext, KnownText, S], PartRecord]
    keep_part: InheritPart

    def build_part(
        self, context: PartContext, corpus: StrPath | Sequence[StrPath], **options: Any
    ) -> PartRecord:
        settings, paths = self.settings_class.parse(options), to_path_list(corpus)
        pieces = self.read_paths(paths, settings, context.draft, context.progress)
        return self._build_from_text(context, pieces, hash_paths(paths, settings), settings)

    def inherit_part(self, context: PartContext) -> PartRecord | None:
        """Rebuild the part from the text of the new vectors, or keep it."""
        if not (text := select_rebuild_text(context)):
            return self.keep_part(context)
        return self._build_from_text(
            replace(context, progress=text.progress),
            self.read_training_text(text),
            hash_paths(text.paths, text.settings),
            self.settings_class.parse(context.source.manifest.parts[self.name]["options"]),
        )

    def plan_rebuild(self, source: LoadedModel, text: TrainingText) -> RebuildPlan | None:
        is_rebuilt = must_rebuild(source.manifest.parts[self.name], text)
        return RebuildPlan(bytes_per_token=0, text_digest=None) if is_rebuilt else None

    def _build_from_text(
        self, context: PartContext, pieces: Iterable[str], path_hashes: list[str], settings: S
    ) -> PartRecord:
        tokenizer, version = context.corpus_tokenizer, context.version
        if version.manifest.tokenizer.kind == "imported":  # `The` and `the` are counted together.
            tokenizer = replace(tokenizer, keep_case=False)
        path = context.draft.work_directory / f"{self.name}.ids"
        encoder = write_token_ids(pieces, tokenizer, path)
        report_special_tokens(encoder, tokenizer)
        origin = describe_origin(context, encoder, path_hashes)
        if (phrases := version.find_strings("phrases")) is not None:
            apply_phrase_rules(path, encoder, phrases.list_words())
        ids = _find_known_words(context, encoder.words.list_strings_from(0), encoder.counts)
        ranks = np.full(len(encoder.counts), DROPPED, np.int32)
        ranks[ids] = np.arange(len(ids))
        renumber_ids(path, ranks)
        text = KnownText(encoder.words.get_strings(ids), encoder.counts[ids], path)
        return self.write_part(context, text, settings) | {
            "tokenizer": asdict(tokenizer),
            "options": settings.model_dump(mode="json", exclude_unset=True),
            "text": origin,
        }


def _find_known_words(context: PartContext, words: list[str], counts: Ints) -> Ints:
    """Return the indexes of the `words` that occur and that the model has, most frequent first."""
    is_known = context.words.get_ranks(words) != ABSENT
    if context.version.manifest.tokenizer.kind == "imported":  # Its keys keep their case.
        for i in np.flatnonzero(~is_known).tolist():
            is_known[i] = bool(context.words.find_case_variants(words[i]))
    indexes = np.flatnonzero(is_known & (counts > 0))
    if len(indexes) < 2:
        raise TrainingFailed(
            f"expected at least 2 of the model's words in the corpus, got {len(indexes)};"
            " give the text that the model was trained on, or text like it"
        )
    return indexes[np.argsort(-counts[indexes], kind="stable")]
