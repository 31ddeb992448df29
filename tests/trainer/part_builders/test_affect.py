import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import firth
import firth_trainer
from firth.loaded_model import open_model
from firth.queries.affect import AffectQuery
from tests.helpers import create_model, generate_vectors


def test_affect_matches_kernel_ridge_and_leave_one_out_score(tmp_path):
    words, vectors = [f"w{i}" for i in range(81)], generate_vectors(81, 5)
    normalized = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    ratings = (
        (5 + 2 * np.sin(2 * normalized[:80, :3]) + generate_vectors(80, 3, 1) / 4)
        .round(2)
        .astype(float)
    )
    create_model(tmp_path / "m", words, vectors)
    rows = (
        f"{i};{w};{d};{a};{v}".replace(".", ",")
        for i, (w, (v, a, d)) in enumerate(zip(words, ratings, strict=False))
    )
    (tmp_path / "r.csv").write_text(
        "Ratings\nid;Word;Dominance;Arousal;Valence\n" + "\n".join(rows)
    )
    model = firth_trainer.add_affect(tmp_path / "m", tmp_path / "r.csv")

    record, targets = open_model(tmp_path / "m").manifest.parts["affect"], ratings - ratings.mean(0)
    ridge = KernelRidge(alpha=record["ridge"], kernel="rbf", gamma=record["sharpness"] / 2)
    expected = ridge.fit(normalized[:80], targets).predict(normalized[80:])[0] + ratings.mean(0)
    np.testing.assert_allclose(model.affect("w80"), expected, atol=2e-3)
    held_out = cross_val_predict(ridge, normalized[:80], targets, cv=LeaveOneOut())
    assert model.info()["affect"]["arousal"] == pytest.approx(
        np.corrcoef(held_out[:, 1], targets[:, 1])[0, 1], abs=1e-3
    )

    scale = AffectQuery(word="w80").execute(open_model(tmp_path / "m"))["scales"]["arousal"]
    arousal = ratings[:, 1]
    expected_scale = {"lowest": arousal.min(), "highest": arousal.max(), "mean": arousal.mean()}
    assert scale == pytest.approx(expected_scale, abs=1e-4)

    rotated = create_model(tmp_path / "m", words, vectors[:, ::-1])
    np.testing.assert_allclose(rotated.affect("w80"), expected, atol=2e-3)


def test_row_with_missing_rating_is_skipped_and_counted(tmp_path, caplog):
    words = [f"w{i}" for i in range(30)]
    create_model(tmp_path / "m", words, generate_vectors(30, 5))
    rows = [f"{word},{i},{i % 7},{i % 3}" for i, word in enumerate(words[2:])]
    (tmp_path / "r.csv").write_text("\n".join(["word,v,a,d", "w0,,7,4", "w1,1,2,n/a", *rows]))
    firth_trainer.add_affect(tmp_path / "m", tmp_path / "r.csv")
    assert open_model(tmp_path / "m").manifest.parts["affect"]["words"] == 28
    assert "skipped 2 rows with a missing value" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,score\nplum,1\n", "expected a header"),
        ("plum 1 2 3\npeach 1 2\n", "line 2"),
        ("plum 1 2 3\n", "at least 20 rated words in the vocabulary, got 1"),
    ],
)
def test_invalid_ratings_table_is_rejected(topics_copy, tmp_path, text, message):
    (tmp_path / "r").write_text(text)
    with pytest.raises(firth.FirthError, match=message):
        firth_trainer.add_affect(topics_copy, tmp_path / "r")
    assert firth.load(topics_copy).name == "topics:1"
