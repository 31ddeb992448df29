"""A corpus as a file of word ranks, so that memory grows with the vocabulary and not the text."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import xxhash

from firth.arrays import Array, Ints
from firth.errors import TrainingFailed
from firth.loaded_model import LoadedModel
from firth.storage.manifest import FileRecord
from firth.text.masking import PLACEHOLDERS
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import ABSENT
from firth_trainer.corpus.contexts import check_contexts
from firth_trainer.corpus.encoder import MAX_TOKEN_LENGTH, TokenEncoder
from firth_trainer.corpus.id_file import DROPPED, renumber_ids
from firth_trainer.corpus.ids import check_detected_ids, select_tokenizer
from firth_trainer.corpus.preparation import prepare_block
from firth_trainer.settings import CorpusSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CorpusStatistics:
    """The vocabulary and counts of a corpus. `digest` is a hash of all its tokens."""

    words: list[str]
    counts: Ints
    masked: dict[str, int]
    phrases: list[str]
    digest: str
    tokenizer: Tokenizer

    @property
    def token_count(self) -> int:
        return int(self.counts.sum())


@dataclass(frozen=True)
class EncodedCorpus(CorpusStatistics):
    path: Path
    """A file of int32 ranks, with one `LINE_END` after each line."""

    @property
    def length(self) -> int:
        return self.path.stat().st_size // 4


def create_encoder(tokenizer: Tokenizer) -> TokenEncoder:
    if tokenizer.cleans_text:
        return TokenEncoder(tokenizer.split_chunk, prepare_block=partial(prepare_block, tokenizer))
    return TokenEncoder(tokenizer.split_chunk, keep_numbers_whole=tokenizer.masks_identifiers)


def write_token_ids(pieces: Iterable[str], tokenizer: Tokenizer, path: Path) -> TokenEncoder:
    """Write the id of every token, however rare."""
    encoder = create_encoder(tokenizer)
    with path.open("wb") as file:
        file.writelines(ids.data for ids in encoder.encode(pieces))
    return encoder


def report_special_tokens(encoder: TokenEncoder, tokenizer: Tokenizer) -> dict[str, int]:
    """Log the skipped and masked tokens, and return the count of each placeholder."""
    if skipped := encoder.counts[encoder.overlong_id]:
        log.warning(
            "skipped %s tokens of more than %d characters", f"{skipped:,}", MAX_TOKEN_LENGTH
        )
        encoder.counts[encoder.overlong_id] = 0
    ids = encoder.add_words(PLACEHOLDERS if tokenizer.masks_identifiers else ())
    masked = {
        name: count
        for name, count in zip(PLACEHOLDERS, encoder.counts[ids].tolist(), strict=False)
        if count
    }
    if masked:
        log.info("masked %s", ", ".join(f"{count:,} as {name}" for name, count in masked.items()))
    return masked


def encode_corpus(
    pieces: Iterable[str],
    settings: CorpusSettings,
    work_directory: Path,
    base: LoadedModel | None = None,
) -> EncodedCorpus:
    """Encode the text in one pass, keeping the words that are frequent enough or in `base`."""
    path = work_directory / "corpus.ids"
    tokenizer, pieces = select_tokenizer(pieces, settings)
    if base and base.tokenizer.kind != "imported":  # An update must cut text as its base did.
        tokenizer = replace(tokenizer, version=base.tokenizer.version)
    encoder = write_token_ids(pieces, tokenizer, path)
    masked, rules = report_special_tokens(encoder, tokenizer), []
    if settings.phrases:
        from firth_trainer.corpus import phrases

        if base:
            rules = base.phrases.list_words() if base.phrases else []
            phrases.apply_phrase_rules(path, encoder, rules)
        else:
            rules = phrases.learn_phrases(path, encoder, settings)
            log.info("found %s phrases", f"{len(rules):,}")
    words, counts, ranks = select_vocabulary(encoder, settings, base)
    check_detected_ids(words, counts, tokenizer, settings)
    renumber_ids(path, ranks)
    check_contexts(counts, path.stat().st_size // 4)
    return EncodedCorpus(
        words,
        counts,
        masked,
        rules,
        compute_corpus_digest([FileRecord.from_file(path).xxh3], words),
        tokenizer,
        path,
    )


def compute_corpus_digest(id_digests: list[str], words: list[str]) -> str:
    return xxhash.xxh3_128_hexdigest("\n".join(id_digests + words).encode())


def select_vocabulary(
    encoder: TokenEncoder, settings: CorpusSettings, base: LoadedModel | None = None
) -> tuple[list[str], Ints, Array]:
    """Return the words, their counts, and the rank or `DROPPED` for each id of `encoder`."""
    is_in_base = (
        base.words.get_ranks(encoder.words.list_strings_from(0)) != ABSENT if base else False
    )
    frequent_ids = select_frequent_ids(
        encoder.counts, settings.min_count, settings.max_words, is_in_base
    )
    ranks = np.full(len(encoder.counts), DROPPED, np.int32)
    ranks[frequent_ids] = np.arange(len(frequent_ids))
    return encoder.words.get_strings(frequent_ids), encoder.counts[frequent_ids], ranks


def select_frequent_ids(
    counts: Ints, min_count: int, max_words: int, exempt: Array | bool = False
) -> Ints:
    """Return the vocabulary's ids, most frequent first. An `exempt` id needs a count of only 1."""
    if not counts.any():
        raise TrainingFailed("the corpus contains no words")
    frequent = np.flatnonzero(counts >= np.where(exempt, 1, min_count))
    if len(frequent) < 2:
        raise TrainingFailed(
            f"expected at least 2 words that occur {min_count} times, got {len(frequent)}"
            f" in {counts.sum():,} tokens; give more text, or a lower --min-count"
        )
    return frequent[np.argsort(-counts[frequent], kind="stable")][:max_words]
