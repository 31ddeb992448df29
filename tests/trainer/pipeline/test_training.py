import signal
import subprocess

import numpy as np
import pytest

import firth
from firth_trainer import train
from tests.helpers import (
    FAST_OPTIONS,
    FIRTH_COMMAND,
    TOPICS,
    are_models_identical,
    generate_topic_lines,
    has_topic_neighbors,
    wait_until,
)


@pytest.mark.parametrize("method", ["skipgram", "cbow", "glove", "svd", "counts"])
def test_single_thread_training_is_deterministic(corpus, tmp_path, method):
    a, b, c = (
        train(corpus, tmp_path / str(i) / "m", method=method, seed=seed, **FAST_OPTIONS)
        for i, seed in enumerate([1, 1, 2])
    )
    assert are_models_identical(a, b)
    assert are_models_identical(a, c) == (method == "counts")


def test_long_line_is_trained_completely(tmp_path):
    filler = " ".join(f"w{i % 500}" for i in range(300_000))
    line = " ".join(
        [
            filler,
            *sorted(
                generate_topic_lines(), key=lambda text: [text.split()[0] in t for t in TOPICS]
            ),
        ]
    )
    model = train(
        texts=[line], output=tmp_path / "m", epochs=3, sample=0, subwords="off", **FAST_OPTIONS
    )
    assert has_topic_neighbors(model)
    assert sum(entry.count for entry in model.words(limit=1000)) == len(line.split())


def test_progress_reports_decreasing_loss(corpus, tmp_path):
    observed = []
    train(corpus, tmp_path / "m", progress=observed.append, **FAST_OPTIONS)
    training = [status for status in observed if status.stage == "Training"]
    assert training[-1].done == pytest.approx(training[-1].total)
    assert 0 < training[-1].loss < training[0].loss


def test_texts_accept_generator_of_token_lists(tmp_path):
    texts = (["New York", *line.split()] for line in generate_topic_lines())
    model = train(tmp_path / "m", texts=texts, **FAST_OPTIONS)
    assert model.resolve("new york").word == "new_york"
    with pytest.raises(firth.TrainingFailed, match="no words"):
        train(texts=texts, output=tmp_path / "m")


def test_output_directory_is_checked_before_reading(tmp_path):
    (tmp_path / "file").touch()
    texts = iter(["unread"])
    with pytest.raises(firth.BadFile, match="cannot write"):
        train(texts=texts, output=tmp_path / "file" / "m")
    assert next(texts) == "unread"


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_run_leaves_earlier_versions_intact(corpus, topics_copy, cli, stop_signal):
    command = [*FIRTH_COMMAND, "train", corpus, "-o", topics_copy, "--epochs", "10000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("read ")
        assert (topics_copy / ".work").stat().st_mode & 0o077 == 0
        process.send_signal(stop_signal)
        wait_until(lambda: process.poll() is not None)
        assert process.returncode != 0
        assert "Traceback" not in process.stderr.read()
    assert cli("info", topics_copy, "--verify")[0] == 0
    assert train(corpus, topics_copy, **FAST_OPTIONS).name == "topics:2"
    assert not list(topics_copy.glob(".work/*"))


def test_if_changed_trains_only_for_new_text_or_settings(corpus, topics_copy):
    assert train(corpus, topics_copy, if_changed=True, **FAST_OPTIONS).name == "topics:1"
    assert train(corpus, topics_copy, if_changed=True, window=2, **FAST_OPTIONS).name == "topics:2"
    assert (
        train([corpus, corpus], topics_copy, if_changed=True, window=2, **FAST_OPTIONS).name
        == "topics:3"
    )


def test_item_ids_get_subwords_only_on_request(tmp_path, caplog):
    baskets = np.random.default_rng(0).integers(1000, 1040, (300, 6))
    options = {"texts": [[f"sku{i}" for i in basket] for basket in baskets], "dim": 8, "epochs": 1}
    model = train(output=tmp_path / "m", **options)
    assert "look like ids" in caplog.text
    with pytest.raises(firth.UnknownWord):
        model.vector("sku1041")
    assert train(from_model=tmp_path / "m", **options).info()["subwords"] is None
    with_subwords = train(output=tmp_path / "m", subwords="3-6", if_changed=True, **options)
    assert with_subwords.resolve("sku1041").source == "subwords"
