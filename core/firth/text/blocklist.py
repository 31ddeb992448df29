"""Words and phrases that a model never returns, lists or suggests."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import regex

from firth.text.phrases import PHRASE_ROUNDS
from firth.text.scripts import fold_spelling, strip_elision
from firth.text.segmentation import UNSPACED
from firth.text.tokenizer import Tokenizer, fold_case
from firth.text.vocabulary import Vocabulary

_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
# Phrase joining puts an underscore between words that an entry writes without a space.
_UNSPACED_JOINT = regex.compile(rf"(?<=[{UNSPACED}])_|_(?=[{UNSPACED}])")


class Blocklist:
    """An entry blocks its case variants and the compounds that contain it: `ann` blocks `Ann's`."""

    def __init__(
        self,
        entries: Iterable[str] = (),
        matches: Mapping[Vocabulary, frozenset[int]] | None = None,
    ) -> None:
        """`entries` are case-folded. `matches` holds results of `match_words` that are known."""
        self.entries, self._matches = frozenset(entries), dict(matches or {})
        phrases = {
            tuple(_WORD.findall(entry))
            for entry in self.entries
            if _WORD.match(entry) and _WORD.match(entry[-1])
        }
        self._phrases = phrases | {("".join(phrase),) for phrase in phrases}
        self._phrase_lengths = set(map(len, self._phrases))

    def adapt_to_tokenizer(self, tokenizer: Tokenizer) -> Blocklist:
        """Return a list that also has each entry as `tokenizer` spells it: `first` for `ﬁrst`."""
        return self._folded if tokenizer.cleans_text else self

    @cached_property
    def _folded(self) -> Blocklist:
        spellings = {strip_elision(fold_case(fold_spelling(entry))) for entry in self.entries}
        return self if spellings <= self.entries else Blocklist(self.entries | spellings)

    def match_words(self, words: Vocabulary) -> frozenset[int]:
        """Return the ranks of the blocked `words`. The result is cached for each vocabulary."""
        if words not in self._matches:
            keys = enumerate(words.list_words() if self.entries else ())
            self._matches[words] = frozenset(rank for rank, key in keys if self.matches_key(key))
        return self._matches[words]

    def matches_key(self, key: str) -> bool:
        key = fold_case(key)
        if key in self.entries or (key,) in self._phrases:
            return True
        pieces = () if key.isalnum() else tuple(_WORD.findall(key))
        if any(
            pieces[start : start + length] in self._phrases
            for length in self._phrase_lengths
            for start in range(len(pieces) - length + 1)
        ):
            return True
        return bool(pieces and _UNSPACED_JOINT.search(key)) and any(
            ("".join(pieces[start : start + length]),) in self._phrases
            for start in range(len(pieces))
            for length in range(2, 2**PHRASE_ROUNDS + 1)
        )
