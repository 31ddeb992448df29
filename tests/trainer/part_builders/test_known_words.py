"""After a retrain on scrubbed text, the contexts and topics parts no longer have what was removed."""

import pytest

from firth_trainer import add_contexts, add_topics, refine, train
from tests.helpers import FAST_OPTIONS, generate_topic_lines

SCRUBBED_LINES = generate_topic_lines(100)
LINES = [*SCRUBBED_LINES, *["plum swordfish"] * 6]
OPTIONS = FAST_OPTIONS | {"subwords": "off", "embedding_dim": 0, "epochs": 1}


@pytest.fixture(params=["contexts", "topics"])
def add_part(request):
    if request.param == "contexts":
        return add_contexts
    pytest.importorskip("tomotopy")
    return lambda *arguments: add_topics(*arguments, topics=4, iterations=5)


def has_secret(directory, model):
    (words_path,) = directory.glob(f"{model.info()['version']}/parts/[ct]o*/words/text.npy")
    return b"swordfish" in words_path.read_bytes()


@pytest.mark.parametrize("source", ["file", "texts"])
def test_retrain_rebuilds_the_part(tmp_path, add_part, source):
    (path := tmp_path / "corpus.txt").write_text("\n".join(LINES))
    train(path, directory := tmp_path / "m", **OPTIONS)
    assert has_secret(directory, add_part(directory, path))
    assert train(path, directory, if_changed=True, **OPTIONS).name == "m:2"
    path.write_text("\n".join(SCRUBBED_LINES))
    corpus = {"paths": path} if source == "file" else {"texts": iter(SCRUBBED_LINES)}
    assert not has_secret(directory, train(**corpus, output=directory, if_changed=True, **OPTIONS))


def test_word_too_rare_for_the_vectors_is_not_stored(tmp_path, add_part):
    (path := tmp_path / "corpus.txt").write_text("\n".join(LINES))
    train(path, directory := tmp_path / "m", **OPTIONS | {"min_count": 7})
    assert not has_secret(directory, add_part(directory, path))


def test_retrain_rebuilds_the_part_that_was_added_after_refining(tmp_path):
    (path := tmp_path / "corpus.txt").write_text("\n".join(LINES))
    train(path, directory := tmp_path / "m", **OPTIONS)
    (tmp_path / "pairs.txt").write_text("plum\tpeach\n")
    refine(directory, directory, synonyms=tmp_path / "pairs.txt")
    assert has_secret(directory, add_contexts(directory, path))
    assert not has_secret(directory, train(texts=SCRUBBED_LINES, output=directory, **OPTIONS))
