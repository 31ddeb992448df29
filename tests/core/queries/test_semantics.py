import numpy as np
import pytest

import firth
import firth_trainer
from tests.helpers import FAST_OPTIONS, TOPICS, create_model, generate_topic_lines, generate_vectors


def test_degenerate_models_answer_queries(tmp_path):
    for name, vectors in {
        "one": [[1.0]],
        "same": [[1.0, 1.0]] * 9,
        "line": [[1.0], [-1.0]] * 5,
    }.items():
        model = create_model(tmp_path / name, list("abcdefghij")[: len(vectors)], vectors)
        assert np.isfinite([point[1:] for point in model.projection("a")]).all()
        assert len(model.field("a")) == len(vectors) - 1
        assert len(model.senses("a", "a b c").senses) == (len(vectors) > 1)


def test_senses_separate_two_topics(tmp_path):
    lines = [line + " pitch" * (i % 4 > 1) for i, line in enumerate(generate_topic_lines(4000))]
    model = firth_trainer.train(texts=lines, output=tmp_path / "m", **FAST_OPTIONS)
    for topic in TOPICS[2:]:
        senses, active = model.senses("pitch", f"The {topic[0]} has a pitch, like a {topic[1]}.")
        assert len(senses) == 2
        assert {word for word, _ in senses[active]} == set(topic)
    assert len(model.senses("plum").senses) == 1
    assert model.senses("pitch").active is model.senses("pitch", "pitch qzxj").active is None


@pytest.fixture
def bank_model(tmp_path):
    """Return an imported model whose function words and key `river.` point to the money sense."""
    money, water = np.eye(40)[:2]
    noise = generate_vectors(400, 40) / 20
    directions = {"the": money, "on": money, "of": money, "bank": money + water, "river.": money}
    directions |= {f"m{i}": money for i in range(9)} | {f"w{i}": water for i in range(9)}
    directions |= {f"x{i}": np.eye(40)[2 + i % 38] - (money + water) / 4 for i in range(376)}
    directions["river"] = water
    return create_model(tmp_path / "m", list(directions), np.array([*directions.values()]) + noise)


def test_content_words_decide_the_sense_without_their_punctuation(bank_model):
    senses, active = bank_model.senses("bank", "On the banks of the river.")
    assert "w0" in dict(senses[active])
    assert bank_model.senses("bank", "On the bank.").active is None


def test_senses_reject_context_without_the_word(bank_model):
    with pytest.raises(firth.InvalidRequest, match="'bank' does not occur"):
        bank_model.senses("bank", "On the river.")


def test_field_prefers_related_words_to_near_duplicates(tmp_path):
    vectors = [
        [1, 0, 0, 0],
        *([0.8, 0.6, 0, i / 100] for i in range(3)),
        [0.7, 0, 0.7, 0],
        [0, 0, 0, 1],
    ]
    model = create_model(
        tmp_path / "m", ["surgeon", "doctor", "medic", "physician", "scalpel", "granite"], vectors
    )
    assert [word for word, _ in model.field("surgeon", k=2)] == ["doctor", "scalpel"]


def test_axis_scores_range_from_minus_one_to_one(tmp_path):
    model = create_model(
        tmp_path / "m", ["cold", "hot", "mild", "warm"], [[2, 0], [0, 5], [1, 1], [3, 4]]
    )
    actual = model.axis(["cold", "warm", "hot", "mild"], "cold", "hot")
    assert actual == [
        (w, pytest.approx(s, abs=1e-6))
        for w, s in [("hot", 1), ("warm", 0.2), ("mild", 0), ("cold", -1)]
    ]
    with pytest.raises(firth.InvalidRequest, match="poles"):
        model.axis("mild", "hot", "hot")
