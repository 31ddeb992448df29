"""Corpora and typos for the spelling benchmarks. Fitting and scoring share no word and no corpus."""

import csv
import json
import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import firth_trainer
from benchmarks.harness import get_data_path
from firth.text.tokenizer import Tokenizer
from firth.text.word_spans import find_word_spans, restore_case

# The probability of each kind of error, for each word that can have it.
ERROR_RATES = {"misspelling": 0.3, "keyboard": 0.025, "joined": 0.004, "split": 0.004}
MAX_USES_OF_MISSPELLING = 3
KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


class Error(NamedTuple):
    start: int
    end: int
    expected: str
    kind: str


def read_misspellings(half: int) -> dict[str, list[str]]:
    """Return the misspellings of each word whose hash has the parity `half`; 0 is for fitting."""
    misspellings = defaultdict(list)
    for line in get_data_path("eval/en/misspellings.txt").read_text("utf-8").lower().splitlines():
        typo, _, word = line.partition("->")
        if typo.isalpha() and word.isalpha() and crc32(word.encode()) % 2 == half:
            misspellings[word].append(typo)
    return dict(misspellings)


def read_corpus(name: str) -> list[str]:
    if name == "banking":
        with get_data_path("domain/banking/train.csv").open(encoding="utf-8") as file:
            return [" ".join(row["text"].split()) for row in csv.DictReader(file)]
    if name == "cranfield":
        lines = get_data_path("domain/cranfield/corpus.jsonl").read_text("utf-8").splitlines()
        return [" ".join(json.loads(line)["text"].split()) for line in lines]
    path = {"sotu": "domain/sotu/late.txt", "wiki": "corpus/wiki-en.txt"}[name]
    return get_data_path(path).read_text("utf-8").splitlines()


def read_web_text(split: str) -> Iterator[tuple[str, list[Error]]]:
    """Yield each sentence of UD EWT with the words to which its annotators gave a correct form."""
    content = get_data_path(f"eval/tasks/en_ewt-ud-{split}.conllu").read_text("utf-8")
    for sentence in content.strip().split("\n\n"):
        text, position, errors = re.search("^# text = (.*)", sentence, re.MULTILINE)[1], 0, []
        for form, fields in re.findall(r"^\d+\t([^\t]+)(.*)", sentence, re.MULTILINE):
            position = text.find(form, position) + len(form)
            if match := re.search(r"CorrectForm=([^|]+)", fields):
                errors.append(Error(position - len(form), position, match[1].lower(), "real"))
        yield text, errors


def train_model(lines: list[str], directory: Path) -> Path:
    """Train a model, unless an earlier run has left it. Spelling depends little on its vectors."""
    if not any(directory.glob("*/manifest.json")):
        firth_trainer.train(texts=lines, output=directory, threads=1, epochs=5, dim=64)
    return directory


def _mistype_word(word: str, generator: random.Random) -> str:
    """Return `word` with one deletion, transposition, insertion or substitution."""
    i = generator.randrange(len(word) - 1) + (generator.random() < 0.7)
    keys = [
        b if a == word[i] else a for row in KEY_ROWS for a, b in pairwise(row) if word[i] in (a, b)
    ]
    key = generator.choice(keys if keys and generator.random() < 0.7 else string.ascii_lowercase)
    head, tail = word[:i], word[i + 1 :]
    swapped = head + tail[:1] + word[i] + tail[1:]
    return generator.choice([head + tail, swapped, head + word[i] + key + tail, head + key + tail])


def insert_errors(lines: list[str], half: int) -> Iterator[tuple[str, list[Error]]]:
    """Yield each line with errors at `ERROR_RATES`. Only the misspellings are people's own."""
    generator, misspellings, use_counts = random.Random(half), read_misspellings(half), Counter()
    for line in lines:
        spans, text, position, errors = find_word_spans(line, Tokenizer()), "", 0, []
        for span, following in pairwise([*spans, None]):
            typed = word = line[span.start : span.end]
            if span.start < position or len(word) < 3 or not span.token.isalpha():
                continue
            kinds = [kind for kind, rate in ERROR_RATES.items() if generator.random() < rate]
            match kind := kinds[-1] if kinds else None:
                case "misspelling" if span.token in misspellings:
                    typo = generator.choice(misspellings[span.token])
                    use_counts[typo] += 1
                    if use_counts[typo] <= MAX_USES_OF_MISSPELLING:
                        typed = restore_case(typo, word)
                case "keyboard":
                    typed = restore_case(_mistype_word(word.lower(), generator), word)
                case "joined" if (
                    following and following.follows_space and following.token.isalpha()
                ):
                    word = line[span.start : following.end]
                    typed = word.replace(" ", "")
                case "split" if len(word) > 4:
                    offset = generator.randrange(2, len(word) - 1)
                    typed = f"{word[:offset]} {word[offset:]}"
            if typed != word:
                text += line[position : span.start] + typed
                errors.append(Error(len(text) - len(typed), len(text), word.lower(), kind))
                position = span.start + len(word)
        yield text + line[position:], errors
