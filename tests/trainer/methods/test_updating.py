import numpy as np
import pytest

import firth
from firth_trainer import add_blocklist, train
from tests.helpers import (
    FAST_OPTIONS,
    TOPICS,
    create_model,
    generate_topic_lines,
    generate_vectors,
    has_topic_neighbors,
    read_words_and_vectors,
)

NEW_LINES = [
    line.replace("cello", "oboe").replace("plum", "quince") for line in generate_topic_lines(300, 5)
]


@pytest.mark.parametrize("options", [{}, {"subwords": "off", "method": "cbow"}, {"polish": False}])
def test_update_preserves_space_and_learns_new_words(corpus, tmp_path, options):
    for seed in (1, 2):  # Version 2 is aligned to version 1 by a rotation.
        old = train(corpus, tmp_path / "m", seed=seed, **FAST_OPTIONS | options)
    new = train(texts=NEW_LINES, from_model=tmp_path / "m", threads=1)
    assert (new.name, len(new)) == ("m:3", len(old) + 2)
    for word in read_words_and_vectors(old)[0]:
        assert old.vector(word, normalize=True) @ new.vector(word, normalize=True) > 0.97
    assert new.vector("cello").tobytes() == old.vector("cello").tobytes()
    assert {word for word, _ in new.neighbors("oboe", 3)} <= set(TOPICS[2])
    assert {word for word, _ in old.neighbors(vector=new.vector("quince"), k=3)} <= set(TOPICS[0])
    counts = [entry.count for entry in new.words()]
    assert (sum(counts), counts) == (15_000, sorted(counts, reverse=True))
    second_update = train(texts=NEW_LINES, from_model=tmp_path / "m", threads=1)
    assert {word for word, _ in second_update.neighbors("oboe", 3)} <= set(TOPICS[2])


def test_weights_are_recovered_from_published_model(corpus, topics_copy):
    old = train(corpus, topics_copy, seed=4, **FAST_OPTIONS)
    new = train(corpus, from_model=topics_copy, lr=1e-12, epochs=1)
    assert np.allclose(read_words_and_vectors(old)[1], read_words_and_vectors(new)[1], atol=1e-4)
    assert np.array_equal(old.vector("trumpets"), new.vector("trumpets"))


def test_update_preserves_phrases_and_parts(tmp_path, cli):
    lines = [f"{line} new york" for line in generate_topic_lines()]
    train(texts=lines, output=tmp_path / "m", phrases=True, **FAST_OPTIONS)
    (tmp_path / "blocked").write_text("oboe")
    add_blocklist(tmp_path / "m", tmp_path / "blocked")
    (tmp_path / "t.txt").write_text("".join(f"{line} new york\n" for line in NEW_LINES))
    assert cli("train", tmp_path / "t.txt", "--from", tmp_path / "m", "-o", tmp_path / "n")[0] == 0
    counts = {entry.word: entry.count for entry in firth.load(tmp_path / "n").words()}
    assert (counts["new_york"], "oboe" in counts, "quince" in counts) == (1500, False, True)


def test_incompatible_update_is_rejected(corpus, topics_copy, tmp_path, cli):
    _, _, stderr = cli("train", corpus, "--from", topics_copy, "--dim", 8)
    assert "--dim: expected 16 as in topics:1, got 8" in stderr
    create_model(tmp_path / "imported", ["a", "b"], generate_vectors(2, 4))
    _, _, stderr = cli("train", corpus, "--from", tmp_path / "imported")
    assert "expected at least 10 words of the corpus in imported:1, got 0" in stderr
    assert has_topic_neighbors(firth.load(topics_copy))
