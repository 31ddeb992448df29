"""The known words inside an unknown one: its stem under a suffix rule, and the halves of a compound."""

from collections.abc import Mapping, Sequence

from firth.text.vocabulary import Vocabulary

MIN_STEM_LENGTH, MAX_AFFIX_LENGTH = 3, 5
# Only this many of the most frequent words can be parts, which bounds the dict to about 12 MB.
MAX_PART_RANK = 100_000
# The longest known start and end of a word each have a rule for when the rest of the word is also
# known, and one for when it is not. The suffix rules are numbered after these.
START_RULE, COMPOUND_START_RULE, END_RULE, COMPOUND_END_RULE, FIRST_SUFFIX_RULE = range(5)
MAX_PART_LENGTH = 20

# A part's rank, the rule that found it, and the number of characters that it shares with the word.
type Part = tuple[int, int, int]


class PartFinder:
    def __init__(self, words: Vocabulary, suffix_rules: Sequence[Sequence[str]]) -> None:
        """Each of `suffix_rules` is the suffix of a word, and what replaces it in a relative."""
        keys = words.list_words(MAX_PART_RANK)
        self._ranks: Mapping[str, int] = dict(zip(keys, range(len(keys)), strict=True))
        self._replacements: dict[str, list[tuple[str, int]]] = {}
        for rule, (suffix, replacement) in enumerate(suffix_rules, FIRST_SUFFIX_RULE):
            self._replacements.setdefault(suffix, []).append((replacement, rule))

    def find_parts(self, word: str) -> list[Part]:
        ranks, size, parts = self._ranks, len(word), []
        for end in range(max(size - MAX_AFFIX_LENGTH, MIN_STEM_LENGTH), size + 1):
            for replacement, rule in self._replacements.get(word[end:], ()):
                if (key := word[:end] + replacement) in ranks:
                    parts.append((ranks[key], rule, end))
        lengths = range(min(size - 1, MAX_PART_LENGTH), MIN_STEM_LENGTH - 1, -1)
        for length in lengths:
            if (key := word[:length]) in ranks:
                is_compound = size - length >= MIN_STEM_LENGTH and word[length:] in ranks
                parts.append((ranks[key], START_RULE + is_compound, length))
                break
        for length in lengths:
            if (key := word[-length:]) in ranks:
                is_compound = size - length >= MIN_STEM_LENGTH and word[:-length] in ranks
                parts.append((ranks[key], END_RULE + is_compound, length))
                break
        return parts
