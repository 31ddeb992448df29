"""Word counts from a corpus, for vectors that came without them."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from firth.arrays import Ints
from firth.errors import BadFile
from firth.text.markup import strip_markup
from firth.text.segmentation import Segmenter
from firth.text.tokenizer import RULES_VERSION, Tokenizer, fold_case
from firth.text.vocabulary import Vocabulary
from firth_trainer.corpus.encoder import TokenEncoder


def count_tokens(words: Vocabulary, text: Iterable[str]) -> dict[str, int]:
    """Return the count of each token of `text`, in its own case. A chunk in `words` is one token."""
    tokenizer = Tokenizer(keep_case=True, keep_identifiers=True, version=RULES_VERSION)
    segmenter = Segmenter(words)

    def split_chunk(chunk: str) -> list[str]:
        is_word = not chunk.endswith((".", ",")) and words.find_case_variants(chunk)
        return [chunk] if is_word else tokenizer.split(chunk, segmenter)

    encoder = TokenEncoder(split_chunk, prepare_block=strip_markup)
    deque(encoder.encode(text), maxlen=0)
    return dict(zip(encoder.words.list_strings_from(0), encoder.counts.tolist(), strict=True))


def count_words(words: list[str], text: Iterable[str]) -> Ints:
    """Return each word's count in `text`. A token with no exact match counts for a case variant."""
    ranks = {word: rank for rank, word in enumerate(words)}
    variants = {fold_case(word): rank for word, rank in reversed(ranks.items())}
    counts = np.zeros(len(words), np.int64)
    for token, count in count_tokens(Vocabulary.from_words(words), text).items():
        if (rank := ranks.get(token, variants.get(fold_case(token)))) is not None:
            counts[rank] += count
    if not counts.any():
        raise BadFile("--counts: the corpus contains none of the imported words")
    return counts
