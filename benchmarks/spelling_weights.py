"""Fit the weights of `firth.search.spelling_weights` on slices of wiki-en, and print that module."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

from benchmarks.harness import open_workspace
from benchmarks.spelling_data import Error, insert_errors, read_corpus, train_model
from firth.loaded_model import LoadedModel, open_model
from firth.parts.dictionary import EMPTY_DICTIONARY, Dictionary
from firth.search.spelling import generate_hypotheses
from firth.search.spelling_hypotheses import get_dictionary
from firth.text.word_spans import find_word_spans

# Models of 100,000 and 1,000,000 tokens, and text that neither has seen.
TRAINING_SIZES, HELD_OUT_SIZE = (100_000, 1_000_000), 90_000
L2_PENALTY = 0.3


def take_lines(lines: list[str], token_count: int) -> list[str]:
    return lines[: np.cumsum([line.count(" ") + 1 for line in lines]).searchsorted(token_count)]


def generate_examples(
    model: LoadedModel, dictionary: Dictionary, text: str, errors: list[Error]
) -> Iterator[list[tuple[dict, bool]]]:
    """Yield the features of each unknown token's hypotheses, and whether each is right."""
    spans = find_word_spans(text, model.tokenizer)
    for hypotheses in generate_hypotheses(model, dictionary, [s.token for s in spans], spans):
        span = spans[hypotheses[0].start]
        error = next((e for e in errors if e.start <= span.start < e.end), None)
        labels = [
            bool(error) and " ".join(model.words[rank] for rank in h.ranks) == error.expected
            for h in hypotheses
        ]
        if not any(labels):  # The right answer is to suggest nothing.
            labels = [not hypothesis.ranks for hypothesis in hypotheses]
            labels[1:] = [label and bool(error) for label in labels[1:]]
        yield [(h.features, label) for h, label in zip(hypotheses, labels, strict=True)]


def fit_weights(examples: list[list[tuple[dict, bool]]]) -> dict[str, float]:
    """Maximize the probability of the right hypotheses, under a softmax over each example."""
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(features for rows in examples for features, _ in rows)
    labels = np.array([label for rows in examples for _, label in rows])
    groups = np.arange(len(examples)).repeat(list(map(len, examples)))

    def compute_loss(weights):
        odds = np.exp((matrix @ weights).clip(-200, 200))
        total, right = np.bincount(groups, odds), np.bincount(groups, odds * labels)
        gradient = matrix.T @ (odds / total[groups] - odds * labels / right[groups])
        penalty = L2_PENALTY * weights
        return np.log(total / right).sum() + penalty @ weights / 2, gradient + penalty

    result = minimize(compute_loss, np.zeros(matrix.shape[1]), jac=True, method="BFGS")
    return dict(zip(vectorizer.feature_names_, result.x.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="A directory that keeps the models.")
    lines, examples = read_corpus("wiki"), []
    texts = list(insert_errors(take_lines(lines[::-7], HELD_OUT_SIZE), half=0))
    with open_workspace(parser.parse_args().models) as workspace:
        for size in TRAINING_SIZES:
            model = open_model(train_model(take_lines(lines, size), workspace / f"wiki-{size}"))
            full = get_dictionary(model)
            # The same weights serve imported vectors, and languages that have no word list.
            no_bigrams = replace(full, bigram_keys=EMPTY_DICTIONARY.bigram_keys)
            dictionaries = (full, full, full, no_bigrams, EMPTY_DICTIONARY)
            for i, (text, errors) in enumerate(texts):
                # Search queries are often typed in lower case.
                text = text.lower() if i % 4 == 0 and text.isascii() else text
                examples += generate_examples(model, dictionaries[i % 5], text, errors)
    print('"""The weights of the spelling features. `benchmarks.spelling_weights` fits them."""\n')
    rows = (f'    "{name}": {weight},\n' for name, weight in fit_weights(examples).items())
    print(f"WEIGHTS = {{\n{''.join(rows)}}}")


if __name__ == "__main__":
    main()
