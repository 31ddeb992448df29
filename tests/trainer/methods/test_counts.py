"""A word-context table that is small enough to count by hand."""

from math import log2, sqrt

import numpy as np
import pytest

import firth
from firth_trainer import train
from tests.support.versions import block_words

LINES = ["cats purr", "cats purr", "cats eat", "dogs eat", "dogs bark", "eat dogs bark"]
# With a window of 1, the table's margins are:
#         purr  eat  bark
#   cats     2    1     0  |  3
#   dogs     0    2     2  |  4
#            2    3     2  |  7
OPTIONS = {"method": "counts", "window": 1, "min_count": 1}


def train_table(tmp_path, columns=("purr", "eat", "bark"), **options):
    return train(texts=LINES, output=tmp_path / "m", columns=columns, **OPTIONS | options)


def test_counts_and_cosine_match_the_table(tmp_path):
    model = train_table(tmp_path, weighting="raw")
    assert sorted(model) == ["cats", "dogs"]
    assert model[["cats", "dogs"]].tolist() == [[2, 1, 0], [0, 2, 2]]
    assert model.vector("cats", explain=True).columns == ["purr", "eat", "bark"]
    assert model.similarity("cats", "dogs") == pytest.approx(2 / (sqrt(5) * sqrt(8)))


def test_ppmi_and_cosine_match_the_table(tmp_path):
    model = train_table(tmp_path)
    # PMI = log2(count * total / (row sum * column sum)). For cats and eat, 7/9 is under 1.
    expected = [[log2(14 / 6), 0, 0], [0, log2(14 / 12), log2(14 / 8)]]
    np.testing.assert_allclose(model[["cats", "dogs"]], expected, rtol=1e-6)
    assert model.similarity("cats", "dogs") == 0


@pytest.mark.parametrize("columns", ["purr,eat,bark", "Purr, eat bark,EAT", "columns.txt"])
def test_command_prints_vector_with_column_names(tmp_path, cli, monkeypatch, columns):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "columns.txt").write_bytes(b"\xef\xbb\xbfpurr\r\neat \r\n\r\nbark")
    (tmp_path / "corpus.txt").write_text("\n".join(LINES))
    options = "--method", "counts", "--window", 1, "--min-count", 1, "--weighting", "raw"
    assert cli("train", "corpus.txt", "-o", "m", *options, "--columns", columns)[0] == 0
    assert cli("vector", "m", "cats")[1] == "purr  2\neat   1\nbark  0\n"


def test_blocked_column_is_not_named(tmp_path, cli):
    train_table(tmp_path, weighting="raw")
    model = block_words(tmp_path / "m", tmp_path, "eat")
    assert model.vector("cats", explain=True).columns == ["purr", "", "bark"]
    assert cli("vector", tmp_path / "m", "cats")[1] == "purr  2\nbark  0\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "purr,moo"}, "1 not in it: .moo.; correct them"),
        ({"columns": " , "}, "columns: "),
        ({"columns": [1]}, "columns"),
        ({"dim": 3}, "omit --dim"),
        ({"method": "svd"}, "only for --method counts, not svd"),
    ],
)
def test_invalid_columns_are_rejected(tmp_path, options, message):
    with pytest.raises(firth.InvalidRequest, match=message):
        train_table(tmp_path, **options)
