import json

import pytest

import firth
import firth_trainer
from tests.helpers import create_model, generate_vectors
from tests.support.english_text import ENGLISH_LINES, train_english_model
from tests.support.versions import block_words


@pytest.fixture
def corpus(tmp_path):
    train_english_model(tmp_path / "m")
    path = tmp_path / "new.csv"
    path.write_text('text,label\n"My card, my Crypto!",a\nthe crypto wallet payment,b\n')
    return path


def test_reports_the_known_share_and_the_commonest_unknown_words(tmp_path, corpus, cli):
    status, output, _ = cli("coverage", tmp_path / "m", corpus, "--text-field", "text", "--json")
    assert status == 0
    assert json.loads(output) == {
        "model": "m:1",
        "coverage": 5 / 8,
        "tokens": 8,
        "unknown_tokens": 3,
        "unknown_words": 2,
        "unknown": [{"word": "crypto", "count": 2}, {"word": "wallet", "count": 1}],
    }


@pytest.mark.parametrize(("share", "expected_status"), [(0.625, 0), (0.63, 1)])
def test_fail_under_sets_the_exit_status(tmp_path, corpus, cli, share, expected_status):
    status, output, _ = cli("coverage", tmp_path / "m", corpus, "--fail-under", share, "-k", 1)
    assert status == expected_status
    assert "62.50% of 8 tokens" in output
    assert output.splitlines()[1:] == ["crypto  2"]


def test_rejects_a_percentage_and_an_empty_corpus(tmp_path, corpus, cli):
    assert "--fail-under" in cli("coverage", tmp_path / "m", corpus, "--fail-under", 95)[2]
    (path := tmp_path / "empty.txt").write_text("...\n")
    with pytest.raises(firth.BadFile, match="no words"):
        firth_trainer.measure_coverage(tmp_path / "m", path)


def test_blocked_words_are_counted_but_not_listed(tmp_path, corpus):
    block_words(tmp_path / "m", tmp_path, "crypto")
    report = firth_trainer.measure_coverage(tmp_path / "m", corpus)
    assert (report["unknown_tokens"], report["unknown"]) == (3, [{"word": "wallet", "count": 1}])


def test_words_that_occur_only_in_phrases_are_known(tmp_path):
    model = train_english_model(tmp_path / "m", ENGLISH_LINES * 5, phrases=True)
    assert any("_" in entry.word for entry in model.words())
    (path := tmp_path / "text.txt").write_text("\n".join(ENGLISH_LINES))
    assert firth_trainer.measure_coverage(tmp_path / "m", path)["coverage"] == 1


def test_imported_keys_match_without_case_or_punctuation(tmp_path):
    create_model(tmp_path / "m", ["Paris", "is", "c++"], generate_vectors(3, 8))
    (path := tmp_path / "text.txt").write_text("paris, is (c++) Old old.")
    report = firth_trainer.measure_coverage(tmp_path / "m", path)
    assert (report["coverage"], report["unknown"]) == (0.6, [{"word": "old", "count": 2}])
