import numpy as np
import pytest

from firth_trainer import add_blocklist, add_lm
from tests import oracles
from tests.support.markov_text import MARKOV_LINES, generate_markov_lines

PHRASE = "alpha beta gamma delta"


def test_kenlm_agrees_with_pruned_model(topics_copy, lm_corpus, tmp_path, run_oracle):
    model, lines = add_lm(topics_copy, lm_corpus), generate_markov_lines(200, 1)
    model.export(tmp_path / "arpa", "arpa")
    expected = np.log(10) * np.array(run_oracle(oracles.score_with_kenlm, tmp_path / "arpa", lines))
    actual = [token.logprob for token in model.perplexity("\n".join(lines)).tokens]
    assert np.allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("order", [2, 5])
def test_kenlm_cannot_back_off_to_blocked_phrase(topics_copy, tmp_path, run_oracle, order):
    (tmp_path / "text").write_text("\n".join([*MARKOV_LINES, *[PHRASE] * 20]))
    (tmp_path / "blocked").write_text(f"{PHRASE}\ns\nunk\n")
    add_lm(topics_copy, tmp_path / "text", order=order)
    add_blocklist(topics_copy, tmp_path / "blocked").export(tmp_path / "arpa", "arpa")
    assert "gamma delta" not in (tmp_path / "arpa").read_text()
    _, _, gamma, delta, _ = run_oracle(oracles.score_with_kenlm, tmp_path / "arpa", [PHRASE])
    assert 10**gamma > 0.1
    assert 10**delta < 0.005


def test_kenlm_loads_file_with_empty_orders(topics_copy, tmp_path, run_oracle):
    (tmp_path / "text").write_text("alpha beta\n" * 3)
    (tmp_path / "blocked").write_text("alpha beta\n")
    add_lm(topics_copy, tmp_path / "text")
    add_blocklist(topics_copy, tmp_path / "blocked").export(tmp_path / "arpa", "arpa")
    assert "ngram 4=0" in (tmp_path / "arpa").read_text()
    assert len(run_oracle(oracles.score_with_kenlm, tmp_path / "arpa", ["alpha beta"])) == 3


@pytest.mark.parametrize(("order", "is_loadable"), [(1, False), (2, True), (6, True), (7, False)])
def test_order_outside_kenlm_limits_is_reported(
    topics_copy, lm_corpus, tmp_path, caplog, order, is_loadable
):
    add_lm(topics_copy, lm_corpus, order=order).export(tmp_path / "arpa", "arpa")
    assert f"ngram {order}=" in (tmp_path / "arpa").read_text()
    assert ("expects an order from 2 to 6" not in caplog.text) == is_loadable
