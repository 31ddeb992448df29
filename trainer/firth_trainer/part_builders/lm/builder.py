"""The builder of the language model part."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from firth.arrays import Array, Floats
from firth.errors import TrainingFailed
from firth.parts.lm.model import LANGUAGE_MODEL
from firth.parts.lm.network import NETWORK_FILES
from firth.parts.lm.ngram import ORDER_FILES
from firth.parts.lm.stream import DIRECTORY, END, SPECIAL_TOKENS, UNKNOWN
from firth.parts.spec import PartRecord
from firth.search.resolution import MIN_COVERAGE, resolve_token
from firth.storage.model_directory import StrPath, parse_path, to_path_list
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import ABSENT, Vocabulary
from firth_trainer.corpus.encoded import (
    report_special_tokens,
    select_frequent_ids,
    write_token_ids,
)
from firth_trainer.corpus.encoder import TokenEncoder
from firth_trainer.corpus.id_file import DROPPED, renumber_ids
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.corpus.training_text import hash_paths, read_paths, update_digest
from firth_trainer.part_builders.lm import kneser_ney, retraining
from firth_trainer.part_builders.spec import PartBuilder, PartContext, copy_part
from firth_trainer.part_builders.text_origin import describe_origin, select_rebuild_text
from firth_trainer.runtime.progress import Status
from firth_trainer.runtime.resources import require_memory
from firth_trainer.settings.language_model import LanguageModelSettings

HELD_OUT_SHARE, MAX_HELD_OUT_TOKENS = 0.05, 30_000

log = logging.getLogger(__name__)


def build_part(
    context: PartContext, corpus: StrPath | Sequence[StrPath], **options: Any
) -> PartRecord:
    settings, paths = LanguageModelSettings.parse(options), to_path_list(corpus)
    pieces = read_paths(paths, settings, context.draft, context.progress)
    return _write_part(context, pieces, hash_paths(paths, settings), settings)


def inherit_part(context: PartContext) -> PartRecord:
    """Rebuild the part from the text of the new vectors, or copy it."""
    if not (text := select_rebuild_text(context)):
        return copy_part(context)
    record = context.source.manifest.parts[context.name]
    settings = retraining.load_settings(record)
    if record.get("options", {}).get("validation") and not settings.validation:
        log.warning("the lm part's --validation file no longer exists; using held-out lines")
    return _write_part(
        replace(context, progress=text.progress),
        text.read_pieces(),
        hash_paths(text.paths, text.settings),
        settings,
    )


def _write_part(
    context: PartContext,
    pieces: Iterable[str],
    path_hashes: list[str],
    settings: LanguageModelSettings,
) -> PartRecord:
    """Build the part from the text `pieces`, and return its record."""
    if settings.kind != "ngram":  # Fails before reading the corpus if JAX is missing.
        from firth_trainer.part_builders.lm import neural

    draft, progress, digest = context.draft, context.progress, xxhash.xxh3_128()
    tokenizer, ids_path = context.corpus_tokenizer, draft.work_directory / "lm.ids"
    encoder = _encode_text(update_digest(digest, pieces), tokenizer, ids_path)
    origin = {"digest": digest.hexdigest(), **describe_origin(context, encoder, path_hashes)}
    words = _select_words(encoder, settings)
    stream = _load_stream(encoder, ids_path, words)
    require_memory(
        len(stream) * kneser_ney.estimate_bytes_per_token(settings.order),
        "give a lower --order, or less text",
    )
    record = {"kind": settings.kind, "words": len(words), "order": 0, "network_share": 0.0}
    if settings.kind != "ngram":
        if settings.validation:
            validation = read_paths([settings.validation], settings, draft, progress)
            encoder = _encode_text(validation, tokenizer, ids_path)
            training, held_out = stream, _load_stream(encoder, ids_path, words)
            if not len(held_out):
                raise TrainingFailed(f"{settings.validation} contains no words")
        else:
            training, held_out = _split_stream(stream)
        held_out = _truncate_stream(held_out, MAX_HELD_OUT_TOKENS)
        network = neural.train_network(
            training, held_out, _resolve_vectors(context, words), settings, progress
        )
        for name, array in zip(NETWORK_FILES, network, strict=True):
            draft.save_array(f"{DIRECTORY}/network/{name}", array)
        record["network_share"] = 1.0
    if settings.kind != "neural":
        progress(Status("Counting"))
        ngrams = kneser_ney.estimate_ngram_model(
            stream, len(words), settings.order, settings.min_ngram_count
        )
        record["order"] = len(ngrams.orders)
        for n, order in enumerate(ngrams.orders, 1):
            for name, array in zip(ORDER_FILES, order, strict=True):
                draft.save_array(f"{DIRECTORY}/{n}/{name}", np.asarray(array))
    if settings.kind == "mixed":
        if training is not stream:  # The mixture is fitted on text that neither model has seen.
            ngrams = kneser_ney.estimate_ngram_model(
                training, len(words), settings.order, settings.min_ngram_count
            )
        record["network_share"] = _fit_network_share(
            network.score_tokens(held_out), ngrams.score_tokens(held_out)
        )
    draft.save_strings(f"{DIRECTORY}/words", Vocabulary.from_words(words))
    options = settings.model_dump(mode="json", exclude_unset=True)
    if settings.validation:  # A retrain can run in another directory.
        options["validation"] = str(parse_path(settings.validation).absolute())
    return {**record, "tokenizer": asdict(tokenizer), "options": options, "text": origin}


def _encode_text(pieces: Iterable[str], tokenizer: Tokenizer, path: Path) -> TokenEncoder:
    encoder = write_token_ids(pieces, tokenizer, path)
    report_special_tokens(encoder, tokenizer)
    return encoder


def _select_words(encoder: TokenEncoder, settings: LanguageModelSettings) -> list[str]:
    special_ids = encoder.add_words(SPECIAL_TOKENS)
    encoder.counts[special_ids] = 0
    frequent = select_frequent_ids(encoder.counts, settings.min_count, settings.vocabulary_limit)
    return [*SPECIAL_TOKENS, *encoder.words.get_strings(frequent)]


def _load_stream(encoder: TokenEncoder, path: Path, words: list[str]) -> Array:
    """Return the text that `encoder` wrote to `path`, as indexes into `words`."""
    word_ids = encoder.add_words(words)
    ranks = np.full(len(encoder.counts), UNKNOWN, np.int32)
    ranks[word_ids] = np.arange(len(words))
    ranks[word_ids[:UNKNOWN]] = DROPPED  # Sentence boundary tokens in the text itself.
    renumber_ids(path, ranks)
    stream = np.fromfile(path, np.int32)
    stream[stream == LINE_END] = END
    log.info(
        "read %s tokens, %s of them unknown", f"{len(stream):,}", f"{(stream == UNKNOWN).sum():,}"
    )
    return stream


def _truncate_stream(stream: Array, index: int) -> Array:
    """Return `stream` up to the end of the line that contains `index`, or all of a shorter one."""
    index = min(index, len(stream) - 1)
    return stream[: index + int((stream[index:] == END).argmax()) + 1]


def _split_stream(stream: Array) -> tuple[Array, Array]:
    """Return the training tokens, and the tokens of evenly spaced held-out lines."""
    line_numbers = np.cumsum(stream == END) - (stream == END)
    interval = round(1 / min(HELD_OUT_SHARE, MAX_HELD_OUT_TOKENS / len(stream)))
    is_held_out = line_numbers % interval == interval // 2
    if not is_held_out.any() or is_held_out.mean() > 0.5:
        raise TrainingFailed(
            "the corpus has too few lines for a held-out set; give --validation FILE"
        )
    return stream[~is_held_out], stream[is_held_out]


def _resolve_vectors(context: PartContext, words: list[str]) -> Floats:
    """Return each word's vector in the new version; zeros for the words that have none."""
    vectors = np.zeros((len(words), context.matrix.dim), np.float32)
    if (
        context.text
    ):  # `context.source` has the old vectors, and the new subwords cannot be read yet.
        ranks = context.words.get_ranks(words)
        vectors[ranks != ABSENT] = context.matrix.get_rows(ranks[ranks != ABSENT])
        return vectors
    for i in range(len(SPECIAL_TOKENS), len(words)):
        if resolved := resolve_token(context.source, words[i], "subwords", MIN_COVERAGE):
            vectors[i] = resolved.vector
    return vectors


def _fit_network_share(network_logprobs: Array, ngram_logprobs: Array) -> float:
    """Return the network's mixture weight that maximizes the likelihood of the tokens."""
    share = max(
        np.arange(1, 100) / 100,
        key=lambda weight: np.logaddexp(
            network_logprobs + np.log(weight), ngram_logprobs + np.log1p(-weight)
        ).sum(),
    )
    log.info("the network has %.0f%% of the mixture", 100 * share)
    return float(share)


BUILDER = PartBuilder(LANGUAGE_MODEL, build_part, inherit_part, retraining.plan_rebuild)
