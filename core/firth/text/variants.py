"""Detection of a word's spelling variants."""

from collections.abc import Callable, Container, Iterable

from rapidfuzz.distance import OSA

from firth.text.tokenizer import fold_case


def build_variant_predicate(
    inputs: Iterable[str], kept: Container[str] = ()
) -> Callable[[str], bool]:
    """Return a test for words not in `kept` that differ from an input by case, an affix or a typo."""
    folded_inputs = {fold_case(word) for word in inputs}

    def is_variant(word: str) -> bool:
        folded = fold_case(word)
        return word not in kept and any(
            _are_variants(*sorted((folded, other), key=len)) for other in folded_inputs
        )

    return is_variant


def _are_variants(short: str, long: str) -> bool:
    if len(short) < 4:
        return long.removeprefix(short) in ("", "s", "es", "'s") and long.startswith(short)
    if short in long or (len(short) > 4 and long.startswith(short[:-1])):
        return True
    # One edit turns a short word into an unrelated one, especially at its start: king and ring.
    return short[0] == long[0] and OSA.distance(short, long) <= (len(long) - 1) // 4
