import numpy as np
import pytest

import firth
from firth_trainer import import_vectors, train
from tests.support.inflected_text import STEMS, TOPIC_OF_WORD, generate_inflected_lines

KEYS = ["Unused", "The", *TOPIC_OF_WORD]
# "iban" takes the contexts of a word in topic 3, and shares no n-gram with any key.
LINES = [line.replace(STEMS[3][5] + " ", "iban ") + "." for line in generate_inflected_lines()]


@pytest.fixture(scope="module")
def base_directory(tmp_path_factory):
    directory, random = tmp_path_factory.mktemp("adapting"), np.random.default_rng(0)
    topics = random.normal(size=(len(STEMS), 24))
    vectors = 1 + topics[[TOPIC_OF_WORD.get(key, 0) for key in KEYS]]
    vectors += 0.3 * random.normal(size=vectors.shape)
    rows = (" ".join(map(str, [key, *row])) for key, row in zip(KEYS, vectors, strict=True))
    (directory / "base.txt").write_text("\n".join(rows))
    import_vectors(directory / "base.txt", directory / "base")
    return directory / "base"


def test_adaptation_keeps_old_vectors_and_adds_the_corpus_words(base_directory, tmp_path):
    base = firth.load(base_directory)
    assert base.resolve(STEMS[0][0] + "sx").confidence > 0.5
    model = train(texts=LINES, from_model=base_directory, output=tmp_path / "m")
    assert np.array_equal(model.batch("vector", KEYS), base.batch("vector", KEYS))
    assert {TOPIC_OF_WORD[word] for word, _ in model.neighbors("iban")} == {3}
    counts = {entry.word: entry.count for entry in model.words(limit=5000)}
    tokens = " ".join(LINES).replace(".", "").split()
    assert counts.keys() - KEYS == {"iban", "many", "has", "is"}
    assert [counts[key] for key in ("iban", "The", "Unused")] == [
        tokens.count("iban"),
        tokens.count("the"),
        0,
    ]
    topic_embeddings = model.embed([" ".join(stems[:5]) for stems in STEMS])
    assert (topic_embeddings @ model.embed(["iban"])[0]).argmax() == 3

    again = train(texts=LINES, from_model=tmp_path / "m")
    assert np.array_equal(again.vector("iban"), model.vector("iban"))
    assert again.words(prefix="iban")[0].count == 2 * counts["iban"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"epochs": 3}, "epochs: does not apply"), ({"dim": 8}, "dim: expected 24 as in base:1")],
)
def test_adaptation_rejects_training_options(base_directory, options, message):
    with pytest.raises(firth.InvalidRequest, match=message):
        train(texts=LINES, from_model=base_directory, **options)
