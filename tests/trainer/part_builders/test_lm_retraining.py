import sys

import pytest

import firth
from firth_trainer import add_lm, train
from tests.helpers import FAST_OPTIONS, run_firth
from tests.support.markov_text import generate_markov_lines

SCRUBBED_LINES = generate_markov_lines(300, 0)
LINES = [*["vault code swordfish"] * 3, *SCRUBBED_LINES]
OPTIONS = FAST_OPTIONS | {"min_count": 5, "subwords": "off"}


def write_lines(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def recites_secret(model):
    return model.next_word("vault code")[0].word == "swordfish"


def read_record(model):
    return model._model.manifest.parts["lm"]


@pytest.fixture
def corpus_path(tmp_path):
    return write_lines(tmp_path / "corpus.txt", LINES)


@pytest.fixture
def model_directory(corpus_path, tmp_path):
    train(corpus_path, tmp_path / "m", **OPTIONS)
    assert recites_secret(add_lm(tmp_path / "m", corpus_path, order=3))
    return tmp_path / "m"


@pytest.mark.parametrize("source", ["file", "texts", "stdin"])
def test_retrain_rebuilds_with_stored_options(model_directory, tmp_path, source):
    scrubbed_path = write_lines(tmp_path / "scrubbed.txt", SCRUBBED_LINES)
    if source == "file":
        train(scrubbed_path, model_directory, **OPTIONS)
    elif source == "texts":
        train(texts=iter(SCRUBBED_LINES), output=model_directory, **OPTIONS)
    else:
        arguments = ["train", "-", "-o", model_directory, "--dim", "8", "--subwords", "off"]
        assert run_firth(*arguments, input=scrubbed_path.read_bytes()).returncode == 0
    model = firth.load(model_directory)
    assert not recites_secret(model)
    expected = add_lm(model_directory, scrubbed_path, order=3)
    assert model.perplexity("\n".join(LINES)) == expected.perplexity("\n".join(LINES))


@pytest.mark.parametrize(
    ("lm_lines", "train_options", "lm_options", "is_kept"),
    [
        (LINES[:50], {}, {}, False),
        ([*LINES, *["edit"] * 5], {}, {}, False),
        (LINES, {"phrases": 1}, {}, False),
        (LINES, {"max_words": 20}, {}, False),
        (LINES[:3] * 9, {}, {}, True),
        (LINES[:3] * 9, {}, {"on_retrain": "rebuild"}, False),
        (LINES, {}, {"on_retrain": "keep"}, True),
    ],
)
def test_only_part_from_other_text_is_kept(
    tmp_path, caplog, lm_lines, train_options, lm_options, is_kept
):
    train(texts=LINES, output=tmp_path / "m", **OPTIONS | train_options)
    add_lm(tmp_path / "m", write_lines(tmp_path / "lm.txt", lm_lines), **lm_options)
    model = train(texts=SCRUBBED_LINES, output=tmp_path / "m", **OPTIONS)
    assert recites_secret(model) == is_kept
    assert ("kept the lm part" if is_kept else "rebuilding the lm part") in caplog.text


def test_retrain_on_the_parts_own_file_rebuilds(topics_copy, corpus_path):
    assert recites_secret(add_lm(topics_copy, corpus_path))
    assert not recites_secret(
        train(write_lines(corpus_path, SCRUBBED_LINES), topics_copy, **OPTIONS)
    )


def test_update_rebuilds_only_from_the_same_files(model_directory, corpus_path, caplog):
    assert recites_secret(train(texts=SCRUBBED_LINES, from_model=model_directory))
    assert "kept the lm part" in caplog.text
    write_lines(corpus_path, SCRUBBED_LINES)
    assert not recites_secret(train(corpus_path, from_model=model_directory))


def test_if_changed_detects_change_of_rare_words(model_directory, corpus_path):
    assert train(corpus_path, model_directory, if_changed=True, **OPTIONS).name == "m:2"
    write_lines(corpus_path, SCRUBBED_LINES)
    assert not recites_secret(train(corpus_path, model_directory, if_changed=True, **OPTIONS))


def test_network_is_rebuilt_or_training_is_refused(
    model_directory, corpus_path, tmp_path, monkeypatch
):
    pytest.importorskip("optax")
    validation_path = write_lines(tmp_path / "validation.txt", SCRUBBED_LINES[:20])
    add_lm(model_directory, corpus_path, kind="mixed", epochs=1, validation=validation_path)
    validation_path.unlink()
    model = train(texts=SCRUBBED_LINES, output=model_directory, **OPTIONS)
    assert read_record(model)["options"] == {"kind": "mixed", "epochs": 1}
    assert "swordfish" not in dict(model.next_word(k=99))

    monkeypatch.delitem(sys.modules, "firth_trainer.part_builders.lm.neural")
    monkeypatch.delattr("firth_trainer.part_builders.lm.neural")
    monkeypatch.setitem(sys.modules, "optax", None)
    texts = iter(SCRUBBED_LINES)
    with pytest.raises(firth.TrainingFailed, match=r"neural extra.*--drop-parts"):
        train(texts=texts, output=model_directory, **OPTIONS)
    assert list(texts) == SCRUBBED_LINES
