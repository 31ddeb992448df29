"""The builder of the `texts` part."""

import logging
from collections.abc import Sequence

import numpy as np

from firth.errors import InvalidRequest
from firth.parts.encoder import ENCODER, OnnxEncoder
from firth.parts.spec import PartRecord
from firth.parts.texts import CODES_FILE, KEYS_FILE, SCALES_FILE, TERMS_FILE, TEXTS, TextTable
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath, to_path_list
from firth.text.terms import TermSplitter
from firth.text.vocabulary import Vocabulary
from firth_trainer.corpus.document_sample import sample_passages
from firth_trainer.corpus.training_text import read_paths
from firth_trainer.part_builders.spec import PartBuilder, PartContext
from firth_trainer.part_builders.texts.fitting import WordSpace, add_teacher_rows, fit_rows
from firth_trainer.part_builders.texts.table_files import (
    align_rows,
    find_word_terms,
    save_map,
    save_table,
)
from firth_trainer.part_builders.texts.terms import select_terms
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings.texts import TextTableSettings

# A table is inherited if the new words keep this share of its most frequent terms.
MIN_TERM_SHARE, FREQUENT_TERM_COUNT = 0.1, 1000

log = logging.getLogger(__name__)


def build_table(
    draft: Draft,
    space: WordSpace,
    passages: list[str],
    settings: TextTableSettings,
    progress: Progress,
    encoder: OnnxEncoder | None = None,
    previous: TextTable | None = None,
) -> PartRecord:
    """Write a table that is fitted to `passages`, and aligned with `previous` if there is one."""
    progress(Status("Fitting text embeddings"))
    terms, counts = select_terms(space.splitter, passages, settings.min_count)
    table = fit_rows(space, terms, counts, settings.embedding_dim)
    if encoder:
        table = add_teacher_rows(table, encoder, passages, space.splitter, terms, counts, progress)
    if previous:
        table = align_rows(table, terms, previous)
    return save_table(draft, space, terms, table) | {"passages": len(passages)}


def _get_word_space(context: PartContext) -> WordSpace:
    splitter = TermSplitter(context.source.tokenizer, context.words, context.source.phrases)
    return WordSpace(splitter, context.matrix, context.centroid)


def build_part(
    context: PartContext,
    corpus: StrPath | Sequence[StrPath],
    settings: TextTableSettings,
    teacher: tuple[OnnxEncoder, PartRecord] | None,
) -> PartRecord:
    """`teacher` is the opened encoder of `settings.teacher`, and its description for the record."""
    if context.source.has_part(ENCODER):
        raise InvalidRequest(
            f"{context.source.name} embeds texts with its encoder; add the table to a model without"
            " one, and name the encoder with --teacher"
        )
    draft, progress = context.draft, context.progress
    passages = sample_passages(read_paths(to_path_list(corpus), settings, draft, progress))
    encoder, description = teacher or (None, None)
    record = build_table(draft, _get_word_space(context), passages, settings, progress, encoder)
    return record | {"teacher": description}


def _count_frequent_terms(table: TextTable, words: Vocabulary) -> int:
    """Return how many of the table's most frequent terms have a form in `words`."""
    terms = find_word_terms(words, table.keys, table.terms)
    return int(np.isin(np.arange(FREQUENT_TERM_COUNT), terms).sum())


def inherit_part(context: PartContext) -> PartRecord | None:
    """Keep the table, so that embeddings stay comparable, and refit its map to the new vectors.

    Return None if the new words are unrelated to the table, which would only hash them.
    """
    source, table = context.source, context.source.get_part(TEXTS)
    old_count, new_count = (_count_frequent_terms(table, w) for w in (source.words, context.words))
    if new_count < MIN_TERM_SHARE * old_count:
        log.warning(
            "dropped the texts part of %s, since the new vectors have few of its terms;"
            " `firth add texts` fits a new one",
            source.name,
        )
        return None
    context.draft.link_files(source.version, KEYS_FILE, TERMS_FILE, CODES_FILE, SCALES_FILE)
    fields = save_map(context.draft, _get_word_space(context), table.keys, table.terms, table.rows)
    return source.manifest.parts[TEXTS.name] | fields


BUILDER = PartBuilder(TEXTS, build_part, inherit_part)
