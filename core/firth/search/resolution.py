"""Resolution of a string to a vector, by key, normal form, tokens, spelling or n-grams."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Literal, NamedTuple

import numpy as np

from firth.arrays import Floats, Ints, normalize_vector
from firth.errors import UnknownWord, quote_text
from firth.loaded_model import LoadedModel
from firth.replies import InputReply, Source
from firth.search.filtering import get_blocked_ranks
from firth.search.spelling import correct_word
from firth.text.tokenizer import is_text

OovPolicy = Literal["subwords", "spelling", "error"]
MIN_COVERAGE = 0.4
# Below this, most guesses have no related word among their ten neighbours.
MIN_CONFIDENCE = 0.5
MAX_WORD_LENGTH = 1024
WORDS_PER_GUESS_BATCH = 512
MAX_SUGGESTIONS = 5
TOKEN_SEPARATORS = ("_", "-", "")


class ResolvedWord(NamedTuple):
    reply: InputReply
    vector: Floats
    ranks: tuple[int, ...]
    """The ranks of the vocabulary words that the string resolved to."""

    @property
    def is_word(self) -> bool:
        """Whether the vector is that of a single vocabulary word."""
        return self.reply["source"] in ("vocabulary", "spelling")

    @property
    def unit_vector(self) -> Floats:
        return normalize_vector(self.vector)


class Guess(NamedTuple):
    vector: Floats
    coverage: float
    confidence: float | None
    """None if the model has no calibration."""


def guess_words(model: LoadedModel, words: Sequence[str]) -> dict[str, Guess]:
    """Return the guess for each of `words`, or none at all if the model has no subwords."""
    guesses: dict[str, Guess] = {}
    if not model.subwords:
        return guesses
    for batch in batched(words, WORDS_PER_GUESS_BATCH, strict=False):
        vectors, coverages = model.subwords.compose_vectors(batch)
        confidences: Sequence[float | None] = [None] * len(batch)
        if model.guesser:
            vectors, confidences = model.guesser.guess_vectors(batch, vectors, coverages)
        guesses.update(
            zip(batch, map(Guess, vectors, coverages, confidences, strict=True), strict=True)
        )
    return guesses


def look_up_word(model: LoadedModel, word: object) -> Floats | None:
    """Return a read-only view of the vector of the exact key `word`, or None if it is not a key."""
    rank = model.words.get_rank(word) if is_text(word) else None
    return None if rank is None else model.matrix.get_rows(rank)


def describe_keys(*words: str) -> list[InputReply]:
    """Return the `inputs` of a reply for `words`, which are exact keys."""
    return [{"text": word, "word": word, "source": "vocabulary"} for word in words]


def look_up_words(model: LoadedModel, words: Sequence[str]) -> tuple[Ints, Floats]:
    """Return the rank and a copy of the vector of each exact key in `words`.

    A word that is not a key has the rank `ABSENT`, and its row is meaningless.
    """
    ranks = model.words.get_ranks(words)
    return ranks, model.matrix.get_rows(ranks)


def find_rank(model: LoadedModel, text: str) -> int | None:
    """Return the rank of the exact key, else of its normal form, else of its first case variant."""
    rank = model.words.get_rank(text)
    if rank is not None or model.tokenizer.kind == "whitespace":
        return rank
    variants = model.words.find_case_variants(text)
    if len(variants) > 1:
        normal = model.tokenizer.normalize(text)
        variants.sort(key=lambda rank: model.words[rank] != normal)
    return variants[0] if variants else None


def find_joined_rank(model: LoadedModel, text: str) -> int | None:
    """Return the rank of `text`, else of its tokens joined into one key, such as `ice_cream`."""
    if (rank := find_rank(model, text)) is not None:
        return rank
    return _find_rank_of_tokens(model, text, model.split_text(text))


def _find_rank_of_tokens(model: LoadedModel, text: str, tokens: list[str]) -> int | None:
    # The ids 12 and 34 are not the id 1234. `escape_id` writes an id's spaces as underscores.
    separators = ("_",) if model.tokenizer.kind == "ids" else TOKEN_SEPARATORS
    for separator in separators if tokens != [text] else ():
        if (rank := find_rank(model, separator.join(tokens))) is not None:
            return rank
    return None


def resolve_word(
    model: LoadedModel,
    text: str,
    oov: OovPolicy,
    min_coverage: float,
    param: str,
    guesses: Mapping[str, Guess] = {},
) -> ResolvedWord:
    """Resolve `text` to a finite, nonzero vector. Raise `UnknownWord`, naming `param`, on failure.

    `guesses` holds results of `guess_words` that are known.
    """
    if (rank := find_rank(model, text)) is not None:
        return _resolve_rank(model, text, rank)
    tokens = model.split_text(text)
    if (rank := _find_rank_of_tokens(model, text, tokens)) is not None:
        return _resolve_rank(model, text, rank)
    word = tokens[0] if len(tokens) == 1 else model.tokenizer.normalize(text)
    if len(tokens) > 1:
        resolved = _average_tokens(model, text, oov, min_coverage)
    else:
        resolved = resolve_oov_word(model, text, word, oov, min_coverage, guesses.get(word))
    if resolved:
        return resolved
    blocked = get_blocked_ranks(model)
    ranks = [rank for rank in model.words.find_affixed_keys(word) if rank not in blocked]
    candidates = model.speller.find_candidates(word, blocked)
    ranks += [rank for _, rank in candidates if rank not in (*ranks, *model.placeholder_ranks)]
    suggestions = [model.words[rank] for rank in ranks[:MAX_SUGGESTIONS]]
    hint = f"; did you mean {quote_text(suggestions[0])}?" if suggestions else ""
    raise UnknownWord(
        f"{model.name} has no vector for {quote_text(text)}{hint}", param, suggestions
    )


def _resolve_rank(
    model: LoadedModel, text: str, rank: int, source: Source = "vocabulary"
) -> ResolvedWord:
    reply: InputReply = {"text": text, "word": model.words[rank], "source": source}
    return ResolvedWord(reply, model.matrix.get_rows(rank), (rank,))


def resolve_token(
    model: LoadedModel, token: str, oov: OovPolicy, min_coverage: float
) -> ResolvedWord | None:
    if (rank := find_rank(model, token)) is None:
        return resolve_oov_word(model, token, token, oov, min_coverage)
    return _resolve_rank(model, token, rank)


def _average_tokens(
    model: LoadedModel, text: str, oov: OovPolicy, min_coverage: float
) -> ResolvedWord | None:
    tokens = model.tokenize(text)
    by_token = {token: resolve_token(model, token, oov, min_coverage) for token in tokens}
    resolved_tokens = [resolved for token in tokens if (resolved := by_token[token])]
    if not resolved_tokens:
        return None
    vector = np.mean([resolved.vector for resolved in resolved_tokens], axis=0)
    reply: InputReply = {
        "text": text,
        "word": " ".join(resolved.reply["word"] for resolved in resolved_tokens),
        "source": "tokens",
        "missing": [token for token, resolved in by_token.items() if not resolved],
    }
    ranks = tuple(rank for resolved in resolved_tokens for rank in resolved.ranks)
    return ResolvedWord(reply, vector, ranks) if vector @ vector > 0 else None


def resolve_oov_word(
    model: LoadedModel,
    text: str,
    word: str,
    oov: OovPolicy,
    min_coverage: float,
    guess: Guess | None = None,
) -> ResolvedWord | None:
    """Resolve an out-of-vocabulary `word` by spelling correction or by a guess, as `oov` allows.

    A `min_coverage` of 0 also accepts a guess of any confidence.
    """
    if oov == "error" or len(word) > MAX_WORD_LENGTH:
        return None
    vector, coverage, confidence = guess or guess_words(model, [word]).get(word) or (None, 0, None)
    if oov == "spelling":
        rank = correct_word(model, word, coverage)
        if rank is not None:
            return _resolve_rank(model, text, rank, "spelling")
    if vector is None or coverage < min_coverage or not 0 < vector.dot(vector) < np.inf:
        return None
    reply: InputReply = {
        "text": text,
        "word": word,
        "source": "subwords",
        "coverage": round(coverage, 4),
    }
    if confidence is not None:
        if min_coverage and confidence < MIN_CONFIDENCE:
            return None
        reply["confidence"] = round(confidence, 3)
    return ResolvedWord(reply, vector, ())
