"""Correct texts with SymSpell. Reads [counts, texts] as JSON on stdin, and prints the results."""

import json
import re
import sys
from difflib import SequenceMatcher
from functools import partial
from importlib.resources import files

from symspellpy import SymSpell, Verbosity

from benchmarks.peers.timing import time_call

WORD = re.compile(r"(?<![^\s(\"])[A-Za-z][a-z]+(?![^\s.,;:!?)\"])")
PHRASE = re.compile(rf"{WORD.pattern}(?: {WORD.pattern})*")


def build_speller(counts: dict[str, int], has_general_words: bool) -> SymSpell:
    """Return a speller of `counts`, and optionally of SymSpell's English list at an equal weight."""
    speller = SymSpell(max_dictionary_edit_distance=2)
    scale = 1
    if has_general_words:
        speller.load_dictionary(files("symspellpy") / "frequency_dictionary_en_82_765.txt", 0, 1)
        scale = sum(speller.words.values()) // sum(counts.values())
        bigram_file = files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"
        speller.load_bigram_dictionary(bigram_file, 0, 2)
    for word, count in counts.items():
        speller.create_dictionary_entry(word, count * scale)
    return speller


def correct_text(speller: SymSpell, text: str) -> list[tuple[int, int, str]]:
    """Return (start, end, replacement) for each changed word. Identifiers and acronyms are skipped."""
    changes = []
    for match in WORD.finditer(text):
        suggestions = speller.lookup(match[0].lower(), Verbosity.TOP)
        if suggestions and suggestions[0].distance:
            changes.append((*match.span(), suggestions[0].term))
    return changes


def correct_compounds(speller: SymSpell, text: str) -> list[tuple[int, int, str]]:
    """Like `correct_text`, but with `lookup_compound`, which also splits and joins words."""
    changes = []
    for phrase in PHRASE.finditer(text):
        matches = list(WORD.finditer(text, *phrase.span()))
        typed = [match[0].lower() for match in matches]
        output = speller.lookup_compound(" ".join(typed), 2)[0].term.split()
        for tag, i, i_end, j, j_end in SequenceMatcher(None, typed, output, False).get_opcodes():
            if tag == "replace" and i_end - i == j_end - j:
                pairs = zip(matches[i:i_end], output[j:j_end], strict=True)
                changes += [(*match.span(), word) for match, word in pairs]
            elif tag == "replace":
                span = matches[i].start(), matches[i_end - 1].end()
                changes.append((*span, " ".join(output[j:j_end])))
    return changes


if __name__ == "__main__":
    counts, text_sets = json.load(sys.stdin)
    same_speller, general_speller = build_speller(counts, False), build_speller(counts, True)
    results = []
    for correct in (
        partial(correct_text, same_speller),
        partial(correct_text, general_speller),
        partial(correct_compounds, general_speller),
    ):
        results.append([time_call(list, map(correct, texts)) for texts in text_sets])
    json.dump(results, sys.stdout)
