import numpy as np
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import permutation_test

import firth
from firth.queries.association import compute_p_value
from firth_trainer import add_blocklist
from tests.helpers import create_model, generate_vectors

WORDS = [f"w{i}" for i in range(40)]
VECTORS = generate_vectors(len(WORDS), 8)
A, B = WORDS[30:34], WORDS[34:]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return create_model(tmp_path_factory.mktemp("association") / "m", WORDS, VECTORS)


def compute_score(word):
    """Return s(w, A, B) as Caliskan et al. (2017) define it."""
    similarities = {
        w: 1 - cosine(VECTORS[WORDS.index(word)], VECTORS[WORDS.index(w)]) for w in WORDS
    }
    return np.mean([similarities[w] for w in A]) - np.mean([similarities[w] for w in B])


@pytest.mark.parametrize(
    ("x_count", "y_count", "p_tolerance"),
    [(5, 5, 1e-9), (7, 2, 1e-9), (2, 9, 1e-9), (16, 12, 0.02)],
)
def test_matches_the_definition_and_scipy(model, x_count, y_count, p_tolerance):
    x, y = WORDS[:x_count], WORDS[x_count : x_count + y_count]
    x_scores, y_scores = ([compute_score(word) for word in words] for words in (x, y))
    result = model.association(x, y, A, B)
    expected = (np.mean(x_scores) - np.mean(y_scores)) / np.std(x_scores + y_scores, ddof=1)
    assert result.effect_size == pytest.approx(expected, abs=1e-5)
    test = permutation_test(
        (x_scores, y_scores),
        lambda x, y, axis: x.sum(axis) - y.sum(axis),
        alternative="greater",
        rng=0,
    )
    assert result.p_value == pytest.approx(test.pvalue, abs=p_tolerance)
    expected_scores = dict(zip(x + y, x_scores + y_scores, strict=True))
    assert dict(result.results) == pytest.approx(expected_scores, abs=1e-5)
    assert [resolved.word for resolved in result.inputs] == x + y + A + B
    assert model.association(x[::-1], y[::-1], A, B).p_value == result.p_value


def test_p_value_is_never_zero():
    assert compute_p_value(np.ones(8), np.zeros(8)) == 1 / 12_870
    assert compute_p_value(np.ones(25), np.zeros(25)) == 1 / 10_000


def test_undefined_effect_size_is_an_error(model):
    with pytest.raises(firth.InvalidRequest, match="effect size is undefined"):
        model.association("w1", "w2", A, A)


def test_blocked_target_is_not_listed(tmp_path):
    create_model(tmp_path / "m", WORDS, VECTORS)
    (tmp_path / "list.txt").write_text("w1")
    model = add_blocklist(tmp_path / "m", tmp_path / "list.txt")
    assert dict(model.association(["w0", "w1"], "w2", A, B).results).keys() == {"w0", "w2"}


def test_command_refuses_a_word_without_a_flag(cli, topics_directory):
    flags = ["--x", "plum", "--a", "melon", "--b", "flute", "--y", "cello", "piano"]
    status, _, error = cli("association", topics_directory, *flags)
    assert (status, "piano" in error) == (2, True)
