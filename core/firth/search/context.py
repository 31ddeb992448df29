"""The embedding of the sentence around a word, which selects the word's sense."""

from itertools import compress

import numpy as np

from firth.arrays import Floats, normalize_vector
from firth.errors import InvalidRequest, quote_text
from firth.loaded_model import LoadedModel
from firth.parts.encoder import find_occurrence
from firth.replies import InputReply
from firth.search.embedding import compute_token_terms, split_punctuation
from firth.text.variants import build_variant_predicate

# The most frequent words count as function words, up to this number and share of the vocabulary.
MAX_FUNCTION_WORDS, MAX_FUNCTION_WORD_SHARE = 100, 0.01


def _is_function_word(model: LoadedModel, token: str) -> bool:
    rank_limit = min(MAX_FUNCTION_WORDS, int(MAX_FUNCTION_WORD_SHARE * len(model.words)))
    return any(rank < rank_limit for rank in model.words.find_case_variants(token))


def embed_context(model: LoadedModel, context: str, target: InputReply) -> Floats:
    """Return the unit vector of `context` without `target`, or zeros if it has no content word.

    Rarer and nearer tokens weigh more. Raise `InvalidRequest` if `target` does not occur.
    """
    # An imported vocabulary may have keys such as `river.`, whose vectors are mostly noise.
    tokens = [
        part for token in model.split_text(context) for part in split_punctuation(model, token)
    ]
    is_variant = build_variant_predicate([target["word"], *model.split_text(target["text"])])
    is_target = np.array(list(map(is_variant, tokens)), bool)
    if not is_target.any() and not find_occurrence(target["text"], context):
        raise InvalidRequest(
            f"context: {quote_text(target['text'])} does not occur in the context", "context"
        )
    terms = compute_token_terms(model, tokens)[0]
    known_tokens = compress(tokens, ~is_target & terms.any(axis=1))
    if all(_is_function_word(model, token) for token in known_tokens):
        return np.zeros(model.manifest.dim, np.float32)
    distances = np.abs(np.arange(len(tokens)) - is_target.argmax()) if is_target.any() else 0
    weights = ~is_target / np.sqrt(1 + distances)
    return normalize_vector(weights @ terms)
