"""Precision and recall of the masks, and their count on public corpora.

The labelled sets in tests/data/masking are model-labelled. Each line marks what should be masked
as ⟦kind:text⟧. The rules were tuned on the development set only.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from benchmarks.harness import get_data_path
from firth.text.masking import PLACEHOLDERS
from firth.text.tokenizer import RULES_VERSION, Tokenizer

SETS_DIRECTORY = Path(__file__).parents[1] / "tests/data/masking"
CORPORA = ("corpus/wiki-en.txt", "domain/banking/train.csv", "domain/cranfield/corpus.jsonl")

_LABEL = re.compile(r"⟦(\w+):(.*?)⟧")
# Only lines that match are tokenized, which saves most of the time.
_CANDIDATE = re.compile(r"@|[a-z\d]/.|\?\S+=|www|\d(?:\W{0,3}\d){6}")


def read_examples(name: str) -> list[tuple[str, str]]:
    """Return each line's text, and the text with placeholders for its labelled spans."""
    lines = (SETS_DIRECTORY / f"{name}.txt").read_text("utf-8").splitlines()
    return [(_LABEL.sub(r"\2", line), _LABEL.sub(r" <\1> ", line)) for line in lines]


def count_placeholders(tokens: list[str]) -> Counter[str]:
    return Counter(token for token in tokens if token in PLACEHOLDERS)


def score_set(name: str, version: int) -> str:
    """Score the masks of a set. One is correct if it has the right kind and leaves no token behind."""
    tokenizer = Tokenizer(version=version)
    reference = Tokenizer(keep_identifiers=True, version=RULES_VERSION)
    correct_count = actual_count = expected_count = 0
    for text, masked_text in read_examples(name):
        actual, expected = tokenizer.split(text), reference.split(masked_text)
        actual_masks, expected_masks = count_placeholders(actual), count_placeholders(expected)
        if not any(re.search(r"\d", token) for token in set(actual) - set(expected)):
            correct_count += (actual_masks & expected_masks).total()
        actual_count += actual_masks.total()
        expected_count += expected_masks.total()
    return f"precision {correct_count}/{actual_count}, recall {correct_count}/{expected_count}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="Print each mask in the corpora.")
    arguments = parser.parse_args()
    for version in range(1, RULES_VERSION + 1):
        for name in ("development", "held_out"):
            print(f"rules {version}, {name}: {score_set(name, version)}")
        for name in CORPORA:
            counts: Counter[str] = Counter()
            with get_data_path(name).open(encoding="utf-8") as file:
                for line in filter(_CANDIDATE.search, file):
                    tokens = Tokenizer(version=version).split(line)
                    counts += count_placeholders(tokens)
                    for i, token in enumerate(tokens if arguments.show else ()):
                        if token in PLACEHOLDERS:
                            print("   ", *tokens[max(i - 6, 0) : i + 4])
            print(f"rules {version}, {name}: {dict(counts)}")


if __name__ == "__main__":
    main()
