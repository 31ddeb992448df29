"""Text embeddings: an encoder's output, a sum of the `texts` part's rows, or one of word vectors.

Word vectors are centered, and weighted by the smooth inverse frequencies (SIF) of Arora, Liang and Ma
(2017). Clients store the embeddings, so a version must give the same ones in every release.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from firth.arrays import (
    Array,
    Floats,
    Ints,
    compute_row_norms,
    normalize_rows,
)
from firth.loaded_model import LoadedModel
from firth.parts.encoder import ENCODER
from firth.parts.texts import TEXTS, TextTable, find_terms
from firth.search.resolution import (
    MAX_WORD_LENGTH,
    MIN_COVERAGE,
    find_rank,
    guess_words,
    resolve_oov_word,
    resolve_token,
)
from firth.storage.matrix import EmbeddingMatrix
from firth.text.hashed_directions import hash_signs
from firth.text.tokenizer import Tokenizer, fold_case
from firth.text.vocabulary import ABSENT

SIF_SMOOTHING = 1e-3
# Long texts are summed in chunks of this size. Changing it changes the rounding of their embeddings.
TOKENS_PER_CHUNK = 8192
# The cost of an encoder run, in word lookups.
ENCODER_BASE_COST, ENCODER_COST_PER_CHARACTER = 300, 10

# The weight of a term that occurs `index` times in a chunk; shape (counts, 1).
_COUNT_WEIGHTS = (1 + np.log(np.arange(TOKENS_PER_CHUNK + 1).clip(1))).astype(np.float32)[:, None]


class EmbeddedTexts(NamedTuple):
    vectors: Floats
    is_usable: Array
    """Whether the model knows any token of each text."""
    token_count: int


def _compute_frequencies(
    ranks: Array, word_count: int, counts: Ints | None, token_count: int
) -> Array:
    """Return the relative frequencies at `ranks`, estimated by Zipf's law if `counts` is None."""
    if counts is None:
        return np.asarray(1 / ((ranks + 2) * np.log(word_count + 1)))
    return np.asarray(counts[ranks] / max(token_count, 1))


def _compute_sif_weights(frequencies: Array) -> Array:
    return SIF_SMOOTHING / (SIF_SMOOTHING + frequencies)


def compute_centroid(matrix: EmbeddingMatrix, counts: Ints | None) -> Floats:
    """Return the mean of the unit vectors, weighted by frequency times SIF weight; shape (dim,)."""
    token_count = 0 if counts is None else int(counts.sum())
    frequencies = _compute_frequencies(np.arange(len(matrix)), len(matrix), counts, token_count)
    weights = frequencies * _compute_sif_weights(frequencies)
    weights = (weights / weights.sum() / matrix.norms).astype(np.float32)
    products = (weights[block] @ matrix.get_rows(block) for block in matrix.split_blocks())
    return sum(products, np.zeros(matrix.dim, np.float32))


def split_punctuation(model: LoadedModel, token: str) -> list[str]:
    """Split off the punctuation that an imported model's tokenizer leaves attached to a word."""
    if model.tokenizer.kind != "imported":
        return [token]
    version = model.tokenizer.version
    return Tokenizer(keep_case=True, keep_identifiers=True, version=version).split_chunk(token)


def _split_unknown_token(model: LoadedModel, token: str) -> list[str]:
    is_unknown = model.tokenizer.kind == "imported" and find_rank(model, token) is None
    return split_punctuation(model, token) if is_unknown else [token]


def split_words(model: LoadedModel, text: str) -> list[str]:
    """Return the tokens of `text`, with punctuation detached from those that an import lacks."""
    return [word for token in model.tokenize(text) for word in _split_unknown_token(model, token)]


def _compute_word_weights(model: LoadedModel, ranks: Ints) -> Floats:
    frequencies = _compute_frequencies(ranks, len(model.words), model.counts, model.token_count)
    return _compute_sif_weights(frequencies).astype(np.float32)


def _compute_word_terms(model: LoadedModel, ranks: Ints) -> Floats:
    terms = model.matrix.get_unit_rows(ranks)
    terms -= model.centroid
    terms *= _compute_word_weights(model, ranks)[:, None]
    return terms


def compute_token_terms(
    model: LoadedModel, tokens: list[str]
) -> tuple[Floats, dict[str, list[str]]]:
    """Return each token's term in the weighted sum, or zeros if it has no vector.

    Also return, for each token that is not a key, the source of each of its subtokens' vectors.
    """
    sources = defaultdict[str, list[str]](list)
    ranks = model.words.get_ranks(tokens)
    terms = _compute_word_terms(model, ranks)
    subtokens = {i: _split_unknown_token(model, tokens[i]) for i in np.flatnonzero(ranks == ABSENT)}
    unknown = {s for group in subtokens.values() for s in group if find_rank(model, s) is None}
    guesses = guess_words(model, [word for word in unknown if len(word) <= MAX_WORD_LENGTH])
    for i, group in subtokens.items():
        terms[i] = 0
        for subtoken in group:
            resolved = (
                resolve_oov_word(model, subtoken, subtoken, "subwords", MIN_COVERAGE, guess)
                if (guess := guesses.get(subtoken))
                else resolve_token(model, subtoken, "subwords", MIN_COVERAGE)
            )
            sources[tokens[i]].append(resolved.reply["source"] if resolved else "unknown")
            if resolved and resolved.ranks:
                terms[i] += _compute_word_terms(model, np.array(resolved.ranks))[0]
            elif resolved:
                terms[i] += resolved.unit_vector - model.centroid
    return terms, sources


def _batch_chunks(
    tokenize: Callable[[str], list[str]], texts: Sequence[str]
) -> Iterator[list[tuple[int, list[str]]]]:
    """Yield batches of (text index, tokens). A text's chunks do not depend on the other texts."""
    batch, token_count = [], 0
    for i, text in enumerate(texts):
        tokens = tokenize(text)
        for start in range(0, len(tokens), TOKENS_PER_CHUNK):
            batch.append((i, tokens[start : start + TOKENS_PER_CHUNK]))
            if (token_count := token_count + len(batch[-1][1])) >= TOKENS_PER_CHUNK:
                yield batch
                batch, token_count = [], 0
    yield batch


def _sum_encoded_chunks(model: LoadedModel, texts: Sequence[str]) -> tuple[Floats, int]:
    sums, token_count = np.zeros((len(texts), model.manifest.dim), np.float32), 0
    encoder = model.get_part(ENCODER)
    chunks = [(i, chunk) for i, text in enumerate(texts) for chunk in encoder.tokenize_text(text)]
    for chunk_index, vector in encoder.encode_inputs([chunk for _, chunk in chunks]):
        i, chunk = chunks[chunk_index]
        sums[i] += vector * len(chunk.ids)
        token_count += len(chunk.ids)
    return sums, token_count


def _count_sources(
    source_counts: Counter[str] | None, occurrences: Counter[str], oov_sources: dict[str, list[str]]
) -> None:
    if source_counts is not None:
        source_counts["vocabulary"] += occurrences.total()
        for token, sources in oov_sources.items():
            source_counts["vocabulary"] -= occurrences[token]
            source_counts.update(sources * occurrences[token])


def _sum_word_terms(
    model: LoadedModel, texts: Sequence[str], source_counts: Counter[str] | None
) -> tuple[Floats, int]:
    sums, token_count = np.zeros((len(texts), model.manifest.dim), np.float32), 0
    for batch in _batch_chunks(model.tokenize, texts):
        occurrences = Counter([token for _, tokens in batch for token in tokens])
        terms, oov_sources = compute_token_terms(model, list(occurrences))
        get_row = {token: row for row, token in enumerate(occurrences)}.__getitem__
        _count_sources(source_counts, occurrences, oov_sources)
        for i, tokens in batch:
            sums[i] += np.add.reduce(terms.take(list(map(get_row, tokens)), axis=0))
            token_count += len(tokens)
    return sums, token_count


def _compute_table_rows(
    model: LoadedModel, table: TextTable, tokens: list[str]
) -> tuple[Floats, dict[str, int], dict[str, list[str]]]:
    """Return the rows of the distinct terms of `tokens`, the index of each token's, and OOV sources."""
    terms = find_terms(table.keys, table.terms, tokens)
    (missing,) = (terms == ABSENT).nonzero()
    terms[missing] = len(table.rows) + missing
    distinct_terms, indexes = np.unique(terms, return_inverse=True)
    rows = table.rows.take(distinct_terms % len(table.rows))
    oov_sources: dict[str, list[str]] = {}
    if others := [tokens[i] for i in missing.tolist()]:
        vectors, oov_sources = compute_token_terms(model, others)
        # A word that the table's corpus lacks may still be a common one.
        ranks = model.words.get_ranks(others)
        for i in np.flatnonzero(ranks == ABSENT).tolist():
            if (rank := find_rank(model, others[i])) is not None:
                ranks[i] = rank
        weights = np.where(ranks == ABSENT, 1, _compute_word_weights(model, ranks))
        rows[-len(others) :] = table.compose_rows(others, vectors, weights)
    return rows, dict(zip(tokens, indexes.tolist(), strict=True)), oov_sources


def _sum_table_rows(
    model: LoadedModel, texts: Sequence[str], source_counts: Counter[str] | None
) -> EmbeddedTexts:
    """Sum the rows of each text's terms, weighted by 1 + ln(count)."""
    table, token_count = model.get_part(TEXTS), 0
    sums, is_usable = np.zeros((len(texts), table.dim), np.float32), np.zeros(len(texts), bool)
    for batch in _batch_chunks(table.splitter.split_text, texts):
        occurrences = Counter(chain.from_iterable(tokens for _, tokens in batch))
        rows, indexes, oov_sources = _compute_table_rows(model, table, list(occurrences))
        _count_sources(source_counts, occurrences, oov_sources)
        unknown = {token for token, sources in oov_sources.items() if {*sources} == {"unknown"}}
        for i, tokens in batch:
            row_indexes = list(map(indexes.__getitem__, tokens))
            if len(set(row_indexes)) == len(tokens):
                text_rows = rows.take(row_indexes, axis=0)
            else:
                counts = Counter(row_indexes)
                text_rows = rows.take(list(counts), axis=0)
                text_rows *= _COUNT_WEIGHTS.take(list(counts.values()), axis=0)
            sums[i] += np.add.reduce(text_rows)
            is_usable[i] |= not unknown.issuperset(tokens)
            token_count += len(tokens)
    return EmbeddedTexts(sums, is_usable, token_count)


def get_embedding_dim(model: LoadedModel) -> int:
    has_table = model.has_part(TEXTS) and not model.has_part(ENCODER)
    return int(model.manifest.parts[TEXTS.name]["dim"]) if has_table else model.manifest.dim


def embed_texts(
    model: LoadedModel, texts: Sequence[str], source_counts: Counter[str] | None = None
) -> EmbeddedTexts:
    """Return a unit vector for each text. One with no usable token gets a hashed direction.

    Without an encoder, count the tokens in `source_counts` by the source of their vector.
    """
    is_usable: Array | bool = True
    if model.has_part(ENCODER):
        sums, token_count = _sum_encoded_chunks(model, texts)
    elif model.has_part(TEXTS):
        sums, is_usable, token_count = _sum_table_rows(model, texts, source_counts)
    else:
        sums, token_count = _sum_word_terms(model, texts, source_counts)
    if not (has_sum := compute_row_norms(sums) > 0).all():
        keys = (" ".join(fold_case(texts[i]).split()) for i in np.flatnonzero(~has_sum).tolist())
        sums[~has_sum] = hash_signs(keys, sums.shape[1])
    return EmbeddedTexts(normalize_rows(sums), has_sum & is_usable, token_count)


def estimate_encoding_cost(model: LoadedModel, texts: Sequence[str]) -> int:
    """Return the cost of running the encoder on `texts`; 0 for a model without an encoder."""
    if not model.has_part(ENCODER) or not texts:
        return 0
    return ENCODER_BASE_COST + ENCODER_COST_PER_CHARACTER * sum(map(len, texts))
