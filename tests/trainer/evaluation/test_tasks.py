import numpy as np
import pytest
from scipy.stats import spearmanr

import firth
from firth_trainer import evaluate
from firth_trainer.evaluation.tagging import extract_entities
from tests.helpers import TOPICS

TOPIC_NAMES = ["fruit", "car", "music", "hill"]


def generate_examples(count, half, seed):
    """Return (topic, words) pairs sampled from the even (`half`=0) or odd words of each topic."""
    random = np.random.default_rng(seed)
    return [(i % 4, random.choice(TOPICS[i % 4][half::2], 3).tolist()) for i in range(count)]


def evaluate_task(topics_directory, tmp_path, task, format_example):
    """Evaluate `task` on disjoint train and test vocabularies, so only vectors can generalize."""
    for half, name in enumerate(["train", "test"]):
        (tmp_path / name).write_text(
            "".join(format_example(*example) for example in generate_examples(120, half, half))
        )
    return evaluate(topics_directory, task=task, train=tmp_path / "train", test=tmp_path / "test")


@pytest.mark.parametrize(("prefix", "measure"), [("", "accuracy"), ("B-", "entity f1")])
def test_tagging_beats_one_hot_baseline(topics_directory, tmp_path, prefix, measure):
    baseline, model = evaluate_task(
        topics_directory,
        tmp_path,
        "tagging",
        lambda t, words: "".join(f"{w}\t{prefix}{TOPIC_NAMES[t]}\n" for w in words) + "\n",
    )
    assert (baseline.model, model.model, model.measure) == ("one-hot", "topics:1", measure)
    assert (baseline.covered, model.covered, model.total) == (0, 360, 360)
    assert baseline.score < 40
    assert 90 < model.interval[0] <= model.score


def test_classification_beats_one_hot_baseline(topics_directory, tmp_path, cli):
    baseline, model = evaluate_task(
        topics_directory,
        tmp_path,
        "classification",
        lambda t, words: f"{TOPIC_NAMES[t]} {', '.join(words)}\n",
    )
    assert (baseline.score, model.score) == (25, 100)
    task = ["evaluate", topics_directory, "--task", "classification", "--train", tmp_path / "train"]
    status, output, _ = cli(*task, "--test", tmp_path / "test", "--fail-under", "test=90")
    assert (status, output.split()[:4]) == (0, ["set", "measure", "one-hot", "topics:1"])
    assert "--test FILE" in cli(*task)[2]


def test_sentence_similarity_matches_scipy_spearman(topics_directory, tmp_path):
    first, second = (
        generate_examples(60, 0, 0),
        generate_examples(90, 1, 1)[:30] + generate_examples(90, 1, 2)[1:31],
    )
    rows = [
        (" ".join(a), " ".join(b), 5 * (s == t))
        for (s, a), (t, b) in zip(first, second, strict=True)
    ]
    (tmp_path / "test").write_text("".join("{},{},{}\n".format(*row) for row in rows))
    a, b, ratings = zip(*rows, strict=True)
    cosines = np.vecdot(*map(firth.load(topics_directory).embed, (a, b)))
    baseline, model = evaluate(topics_directory, task="sts", test=tmp_path / "test")
    assert baseline.score is None
    assert model.score == pytest.approx(100 * spearmanr(cosines, ratings)[0], abs=0.01)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-a I-a O B-b", [(0, 2, "a"), (3, 4, "b")]),
        ("I-a I-a B-a I-b", [(0, 2, "a"), (2, 3, "a"), (3, 4, "b")]),
        ("S-a B-a E-a I-a", [(0, 1, "a"), (1, 3, "a"), (3, 4, "a")]),
    ],
)
def test_entities_are_extracted_from_tags(tags, expected):
    assert list(extract_entities(tags.split())) == expected
