import random

import numpy as np
import pytest

import firth
from firth_trainer import train
from firth_trainer.methods.baskets import EIGENVALUE_POWER, POPULARITY_WEIGHT
from firth_trainer.methods.settings import DIGEST_KEYS, TrainSettings

AISLES = [["-3", "3", "A.b", "4006381333904"], ["x@y.com", "green tea", "a.B", "4111111111111111"]]


@pytest.fixture
def orders(tmp_path):
    rng = random.Random(0)
    rows = [f"{i},{item}" for i in range(80) for item in rng.sample(AISLES[i % 2], 3)]
    rng.shuffle(rows)
    (path := tmp_path / "orders.csv").write_text("\n".join(["invoice,name", *rows]))
    return path


def test_vectors_match_eigendecomposition_of_cosines(tmp_path):
    incidence = np.random.default_rng(0).random((200, 30)) < 0.4
    baskets = [[f"i{item}" for item in np.flatnonzero(row)] for row in incidence]
    model = train(texts=baskets, output=tmp_path / "m", method="baskets", dim=40)
    columns = incidence / np.linalg.norm(incidence, axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(columns.T @ columns)
    expected = eigenvectors * eigenvalues**EIGENVALUE_POWER
    log_counts = np.log1p(incidence.sum(axis=0))
    popularity = POPULARITY_WEIGHT * log_counts / log_counts.max()
    expected = np.c_[expected / np.linalg.norm(expected, axis=1, keepdims=True), popularity]
    vectors = np.array([model.vector(f"i{item}") for item in range(30)])
    assert vectors @ vectors.T == pytest.approx(expected @ expected.T, abs=1e-3)


@pytest.mark.parametrize(("options", "method"), [({}, "baskets"), ({"epochs": 30}, "skipgram")])
def test_grouped_items_stay_whole_and_neighbor_their_basket_mates(
    orders, tmp_path, options, method
):
    model = train(orders, tmp_path / "m", group_by="invoice", threads=1, **options)
    assert model.info()["method"] == method
    for item, *mates in AISLES:
        neighbors = {word for word, _ in model.neighbors(item, k=3)}
        assert neighbors == {mate.replace(" ", "_") for mate in mates}
    with pytest.raises(firth.UnknownWord):
        model.vector("4006381333905")


def test_item_that_is_always_alone_is_dropped(tmp_path):
    baskets = [["a1", "b2"], ["b2", "c3"], ["d4"]] * 5
    model = train(texts=baskets, output=tmp_path / "m", method="baskets")
    assert model.info()["words"] == 3


def test_new_options_enter_digest_only_when_set():
    assert list(TrainSettings().digest_fields) == list(DIGEST_KEYS)
    assert TrainSettings(group_by="a", order_by="b").digest_fields["order_by"] == "b"


def test_window_is_refused(orders, tmp_path):
    with pytest.raises(firth.InvalidRequest, match="whole line"):
        train(orders, tmp_path / "m", method="baskets", window=3)
