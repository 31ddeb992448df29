"""Phrase joining at query time, by the rules that the trainer applied to the corpus."""

from firth.text.vocabulary import Vocabulary

# Each round joins pairs, so two give phrases of up to four words.
PHRASE_ROUNDS = 2


def format_rule(round_index: int, first: str, second: str) -> str:
    return f"{round_index} {first} {second}"


def format_phrase(first: str, second: str) -> str:
    return f"{first}_{second}"


def join_phrases(tokens: list[str], rules: Vocabulary, words: Vocabulary) -> list[str]:
    """Join `tokens` by `rules`, left to right. A phrase that is not in `words` stays split."""
    # Each group is a joined token, and the vocabulary tokens that represent it.
    groups = [(token, [token]) for token in tokens]
    for round_index in range(PHRASE_ROUNDS):
        previous_groups, groups, can_join = groups, [], False
        for token, pieces in previous_groups:
            if (
                can_join
                and rules.get_rank(format_rule(round_index, groups[-1][0], token)) is not None
            ):
                first, first_pieces = groups.pop()
                phrase = format_phrase(first, token)
                is_known = words.get_rank(phrase) is not None
                groups.append((phrase, [phrase] if is_known else first_pieces + pieces))
                can_join = False
            else:
                groups.append((token, pieces))
                can_join = True
    return [piece for _, pieces in groups for piece in pieces]


def split_phrase(key: str, rules: Vocabulary) -> list[str]:
    """Return the words of a phrase that `rules` joined. Any other key, such as an id, stays whole."""
    words = key.split("_")
    is_joined = any(
        rules.get_rank(format_rule(round_index, "_".join(words[:i]), "_".join(words[i:])))
        is not None
        for i in range(1, len(words))
        for round_index in range(PHRASE_ROUNDS)
    )
    return words if is_joined else [key]
