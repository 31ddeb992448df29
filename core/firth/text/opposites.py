"""Detection, by spelling, of English opposites in any inflection and of differing numbers."""

import re
from itertools import permutations

from firth.text.stemming import stem_words

_NEGATION_PREFIXES = ("un", "non", "dis", "de", "anti", "mis", "in", "im", "il", "ir")
# Each of these words or prefixes is opposed to the next: input and output, login and logout.
_OPPOSED_PARTICLES = [("in", "out"), ("on", "off"), ("up", "down"), ("over", "under")]
_OPPOSED_PREFIXES = [
    # A negation opposes the bare word, and its repeated or causative form: reactivate, enable.
    *((negation, other) for negation in _NEGATION_PREFIXES for other in ("", "re", "en")),
    *_OPPOSED_PARTICLES,
    *map(str.split, ("im ex", "in ex", "in de", "pre post", "max min", "micro macro")),
]
# Prefixes that oppose only the identical word, since many unrelated words start with them.
_EXACT_PREFIXES = ("a", "no_", "not_")
_CONTRACTION = re.compile(r"(.+?)(?:n'?t|_?not)")
_IRREGULAR_AUXILIARIES = {"ca": "can", "wo": "will", "sha": "shall"}
_NUMBER_WORDS = re.compile(
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|[mb]illion"
    "|(twen|thir|for|four|fif|six|seven|eigh|nine)(teen|ty)(th)?|first|second|third|(four|fif|six|seven|eigh|nin|ten)th"
)
_SEPARATORS = "-_"
MIN_SHARED_STEM_LENGTH = 4


def _have_same_root(a: str, b: str) -> bool:
    """Return whether one stem equals or starts the other, as with `authorise` and `authorized`."""
    short, long = sorted(
        stem_words([a.strip(_SEPARATORS), b.strip(_SEPARATORS)], "english"), key=len
    )
    return bool(short) and (
        short == long or (len(short) >= MIN_SHARED_STEM_LENGTH and long.startswith(short))
    )


def _is_negation(word: str, base: str) -> bool:
    """Return whether `word` is `base` with a negation: atypical, didn't, useless."""
    if (match := _CONTRACTION.fullmatch(word)) and base == _IRREGULAR_AUXILIARIES.get(
        match[1], match[1]
    ):
        return True
    root, suffix, _ = word.rpartition("less")
    return any(word == prefix + base for prefix in _EXACT_PREFIXES) or (
        bool(root and suffix) and base.startswith(root) and "less" not in base[len(root) :]
    )


def _have_opposed_affixes(a: str, b: str) -> bool:
    return any(
        a.startswith(first)
        and b.startswith(second)
        and _have_same_root(a.removeprefix(first), b.removeprefix(second))
        for first, second in _OPPOSED_PREFIXES
    ) or any(
        a.endswith(first)
        and b.endswith(second)
        and _have_same_root(a.removesuffix(first), b.removesuffix(second))
        for first, second in _OPPOSED_PARTICLES
    )


def _extract_numbers(word: str) -> list[str]:
    tokens = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", word)
    return [token for token in tokens if token[0].isdigit() or _NUMBER_WORDS.fullmatch(token)]


def are_contrasting(a: str, b: str) -> bool:
    """Return whether the case-folded `a` and `b` are spelled as opposites, or differ in a number."""
    return _extract_numbers(a) != _extract_numbers(b) or any(
        _is_negation(*pair) or _have_opposed_affixes(*pair) for pair in permutations((a, b))
    )
