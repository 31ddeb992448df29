"""Finding collocations such as `new_york`, and joining them in the encoded corpus."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from firth.arrays import Array, Ints
from firth.text.masking import PLACEHOLDERS
from firth.text.phrases import PHRASE_ROUNDS, format_phrase, format_rule
from firth_trainer.corpus.cooccurrence import PAIR_DTYPE, Cooccurrences
from firth_trainer.corpus.encoder import MAX_TOKEN_LENGTH, TokenEncoder
from firth_trainer.corpus.id_file import read_id_blocks
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.runtime.jit import compile_function
from firth_trainer.settings import CorpusSettings

# Normalised PMI is 0 for independent words, and 1 for words that only occur together.
MIN_NPMI = 0.55
MIN_PAIR_COUNT = 10


def learn_phrases(path: Path, encoder: TokenEncoder, settings: CorpusSettings) -> list[str]:
    """Join collocations in the id file and update the counts. Return the rules for later texts."""
    rules = []
    for round_index in range(PHRASE_ROUNDS):
        ids = _find_collocations(path, encoder, settings)
        pairs = [
            pair
            for pair in zip(*map(encoder.words.get_strings, ids.T), strict=True)
            if len(format_phrase(*pair)) <= MAX_TOKEN_LENGTH and not set(pair) & {*PLACEHOLDERS}
        ]
        if not pairs:
            break
        rules += [format_rule(round_index, *pair) for pair in pairs]
        _join_phrases(path, encoder, pairs)
    return rules


def apply_phrase_rules(path: Path, encoder: TokenEncoder, rules: list[str]) -> None:
    """Join the phrases of an existing model's `rules` in the id file."""
    parsed_rules = [rule.split(" ") for rule in rules]
    for round_index in range(PHRASE_ROUNDS):
        pairs = [pair for number, *pair in parsed_rules if int(number) == round_index]
        _join_phrases(path, encoder, pairs)


def _find_collocations(path: Path, encoder: TokenEncoder, settings: CorpusSettings) -> Ints:
    """Return the pairs of ids to join; shape (pairs, 2)."""
    counts, min_count = encoder.counts, max(MIN_PAIR_COUNT, settings.min_count)
    frequent = np.flatnonzero(counts >= min_count)
    # Rare words map to `LINE_END`, so they break pairs. `LINE_END` (-1) selects the extra last entry.
    compact_ids = np.full(len(counts) + 1, LINE_END, np.int32)
    compact_ids[frequent] = np.arange(len(frequent))
    ids = (compact_ids[block] for block in read_id_blocks(path))
    bigrams = Cooccurrences(
        ids, len(frequent), np.ones(1, np.float32), path.parent, settings.memory << 20, ordered=True
    )
    pairs = np.concatenate(
        [
            np.zeros(0, PAIR_DTYPE),
            *(block[block["count"] >= min_count] for block in bigrams.iterate_blocks()),
        ]
    )
    first, second, total = frequent[pairs["row"]], frequent[pairs["column"]], counts.sum()
    joint = pairs["count"] / total
    npmi = np.log(joint / (counts[first] / total) / (counts[second] / total)) / -np.log(joint)
    return np.asarray(np.column_stack([first, second])[(npmi >= MIN_NPMI) & (first != second)])


def _join_phrases(path: Path, encoder: TokenEncoder, pairs: Sequence[Sequence[str]]) -> None:
    """Replace each of the word `pairs` with its phrase in the id file, and update the counts."""
    pair_ids = encoder.add_words(word for pair in pairs for word in pair).reshape(-1, 2)
    order = np.lexsort(pair_ids.T[::-1])
    phrases = encoder.add_words(format_phrase(*pair) for pair in pairs)[order]
    firsts, seconds = pair_ids[order].T.astype(np.int64, order="C")
    starts, pending = firsts.searchsorted(np.arange(len(encoder.counts) + 1)), LINE_END
    with path.open("r+b") as file:
        for ids in read_id_blocks(path):
            output, pending = _join_pairs(ids, pending, starts, seconds, phrases, encoder.counts)
            file.write(output.data)
        file.truncate()  # The file ends with `LINE_END`, so no word is pending.


@compile_function
def _join_pairs(
    ids: Array, pending: int, starts: Ints, seconds: Ints, phrases: Array, counts: Ints
) -> tuple[Array, int]:
    """Join pairs from left to right. Return the ids and the word that may still join the next."""
    output, size = np.empty(len(ids) + 1, np.int32), 0
    for word in ids:
        if pending != LINE_END:
            index = starts[pending] + np.searchsorted(
                seconds[starts[pending] : starts[pending + 1]], word
            )
            is_phrase = index < starts[pending + 1] and seconds[index] == word
            output[size] = phrases[index] if is_phrase else pending
            size += 1
            if is_phrase:
                counts[pending] -= 1
                counts[word] -= 1
                counts[phrases[index]] += 1
                pending = LINE_END
                continue
        pending = word
        if word == LINE_END:
            output[size] = LINE_END
            size += 1
    return output[:size], pending
