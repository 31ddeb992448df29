"""The builder of the `topics` part."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from firth.errors import TrainingFailed
from firth.loaded_model import LoadedModel
from firth.parts.spec import PartRecord
from firth.parts.topics import (
    PROBABILITIES_FILE,
    RANKINGS_FILE,
    SHARES_FILE,
    TOPICS,
    WEIGHTS_FILE,
    WORDS_FILE,
)
from firth.storage.model_directory import StrPath
from firth.text.vocabulary import Vocabulary
from firth_trainer.corpus.training_text import TrainingText, read_document_lines
from firth_trainer.part_builders.known_words import KnownText, KnownWordsBuilder
from firth_trainer.part_builders.spec import PartBuilder, PartContext, RebuildPlan, copy_part
from firth_trainer.part_builders.text_origin import translate_missing_extra
from firth_trainer.part_builders.topics.passages import build_passages
from firth_trainer.settings.study import TopicSettings

log = logging.getLogger(__name__)


def write_part(context: PartContext, text: KnownText, settings: TopicSettings) -> PartRecord:
    from firth_trainer.part_builders.topics.lda import fit_topics

    passages = build_passages(text, context.corpus_tokenizer, settings.stop_word)
    documents = [tokens for tokens in passages.split_tokens() if len(tokens)]
    if len(documents) < 2 * settings.topics:
        raise TrainingFailed(
            f"expected at least {2 * settings.topics} passages with distinctive words for"
            f" {settings.topics} topics, got {len(documents)}; give more text, or fewer --topics"
        )
    log.info(
        "fitting %d topics to %s content words in %s passages",
        settings.topics,
        f"{len(passages.tokens):,}",
        f"{len(documents):,}",
    )
    topics, draft = fit_topics(documents, settings, context.progress), context.draft
    words = [text.words[word_id] for word_id in topics.word_ids.tolist()]
    rankings = np.argsort(-topics.probabilities.T, kind="stable")
    draft.save_strings(WORDS_FILE, Vocabulary.from_words(words))
    draft.save_array(PROBABILITIES_FILE, topics.probabilities)
    draft.save_array(RANKINGS_FILE, np.ascontiguousarray(rankings, np.int32))
    draft.save_array(SHARES_FILE, topics.shares)
    draft.save_array(WEIGHTS_FILE, topics.weights)
    return {"topics": settings.topics, "concentration": topics.concentration}


_STEPS = KnownWordsBuilder(
    TOPICS.name,
    TopicSettings,
    read_document_lines,
    TrainingText.read_document_lines,
    write_part,
    copy_part,
)


def _require_sampler() -> None:
    """Raise `MissingExtra` before any text is read, if tomotopy is not installed."""
    from firth_trainer.part_builders.topics import lda  # noqa: F401


def build_part(
    context: PartContext, corpus: StrPath | Sequence[StrPath], **options: Any
) -> PartRecord:
    _require_sampler()
    return _STEPS.build_part(context, corpus, **options)


def plan_rebuild(source: LoadedModel, text: TrainingText) -> RebuildPlan | None:
    if plan := _STEPS.plan_rebuild(source, text):
        with translate_missing_extra(TOPICS.name, source):
            _require_sampler()
    return plan


BUILDER = PartBuilder(TOPICS, build_part, _STEPS.inherit_part, plan_rebuild)
