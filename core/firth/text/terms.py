"""The terms of a text, as the table of text embeddings looks them up."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from firth.arrays import Array
from firth.text.phrases import join_phrases
from firth.text.segmentation import Segmenter
from firth.text.tokenizer import Tokenizer, fold_case
from firth.text.vocabulary import Vocabulary


def hash_keys(tokens: Iterable[str]) -> Array:
    """Return the 64-bit key of each token. Stored tables depend on these."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, tokens)), np.uint64)


def split_compounds(tokens: list[str]) -> list[str]:
    """Replace each hyphenated word with its parts. Codes with digits stay whole."""
    if "-" not in "".join(tokens):
        return tokens
    return [
        part
        for token in tokens
        for part in (
            filter(None, token.split("-"))
            if "-" in token and token.replace("-", "").isalpha()
            else (token,)
        )
    ]


class TermSplitter:
    """Splits text as a model does, and then at hyphens. An imported model's tokens lose their case."""

    def __init__(self, tokenizer: Tokenizer, words: Vocabulary, phrases: Vocabulary | None) -> None:
        self.tokenizer, self.words, self._phrases = tokenizer, words, phrases
        self._segmenter = Segmenter(words)
        self._word_tokenizer = Tokenizer(keep_identifiers=True, version=tokenizer.version)

    def split_text(self, text: str) -> list[str]:
        tokens = self.tokenizer.split(text, self._segmenter)
        if self.tokenizer.kind == "imported":
            tokens = [term for token in tokens for term in self._split_imported(token)]
        if self._phrases:
            tokens = join_phrases(tokens, self._phrases, self.words)
        return tokens if self.tokenizer.kind in ("whitespace", "ids") else split_compounds(tokens)

    def _split_imported(self, token: str) -> list[str]:
        """Detach punctuation, unless `token` is a key with punctuation inside it, such as an id."""
        if token.isalnum() or (
            token[0].isalnum() and token[-1].isalnum() and self.words.find_case_variants(token)
        ):
            return [fold_case(token)]
        return self._word_tokenizer.split_chunk(token)
