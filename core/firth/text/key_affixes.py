"""The prefixes and tags that some vector sets add to every key: `/c/en/apple`, `apple_NOUN`."""

import re
from collections import Counter
from collections.abc import Callable

SAMPLE_SIZE, MAX_AFFIXES = 200, 16

_AFFIXED_KEY = re.compile(r"(?s)(.*[/:#]|)(.+?)([_|][A-Z]{1,8}|)")


def find_key_affixes(get_key: Callable[[int], str], key_count: int) -> list[tuple[str, str]]:
    """Return the commonest (prefix, suffix) pairs of the keys; none unless most keys have one."""
    sample = [get_key(rank) for rank in range(0, key_count, key_count // SAMPLE_SIZE + 1)]
    matches = filter(None, map(_AFFIXED_KEY.fullmatch, sample))
    counts = Counter((match[1], match[3]) for match in matches if match[1] or match[3])
    common = [(affixes, count) for affixes, count in counts.most_common(MAX_AFFIXES) if count > 1]
    is_usual = 2 * sum(count for _, count in common) > len(sample)
    return [affixes for affixes, _ in common] if is_usual else []
