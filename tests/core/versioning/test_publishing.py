import signal
import subprocess
import sys

import pytest

import firth
import firth_trainer
from firth_trainer.pipeline.parts import derive_version
from tests.helpers import FAST_OPTIONS, generate_topic_lines
from tests.support.versions import corrupt_file, import_version


def test_slow_add_is_refused_after_a_retrain(model_directory):
    def write_files(base, draft):
        import_version(model_directory, seed=1)
        return {}

    with pytest.raises(firth.TrainingFailed, match="m:2 became the newest"):
        derive_version(model_directory, "index.faiss", write_files)
    assert firth.load(model_directory).name == "m:2"


def test_slow_add_keeps_a_part_added_meanwhile(model_directory):
    def write_files(base, draft):
        firth_trainer.add_neighbors(model_directory)
        return {}

    published = derive_version(model_directory, "index.faiss", write_files)
    assert (published.name, published.info()["parts"]) == ("m:3", ["neighbors"])


def test_slow_update_is_refused_after_a_retrain(topics_copy):
    def generate_texts():
        import_version(topics_copy, force=True)
        yield from generate_topic_lines(40)

    with pytest.raises(firth.TrainingFailed, match="topics:2 became the newest"):
        firth_trainer.train(texts=generate_texts(), from_model=topics_copy)


def test_corrupted_vectors_are_never_read(topics_copy, tmp_path):
    corrupt_file(topics_copy / "1/vectors.npy")
    (pairs := tmp_path / "pairs.txt").write_text("plum peach\n")
    for action in (
        lambda: firth_trainer.train(texts=["plum peach"] * 9, from_model=topics_copy),
        lambda: firth_trainer.refine(topics_copy, tmp_path / "refined", synonyms=pairs),
        lambda: firth_trainer.add_neighbors(topics_copy),
        lambda: firth_trainer.copy_model(topics_copy, tmp_path / "copy"),
    ):
        with pytest.raises(firth.DamagedModel, match=r"vectors\.npy fails its checksum"):
            action()


def test_version_with_under_half_the_words_needs_a_reason(tmp_path):
    texts = ["a b c"] * 30 + ["d e f g h i j"] * 5

    def train(texts, **options):
        return firth_trainer.train(texts=texts, output=tmp_path / "m", **FAST_OPTIONS | options)

    for short_texts, options in [
        (texts[:30], {"force": True}),
        (texts, {"min_count": 6}),
        (texts, {"max_words": 3}),
    ]:
        train(texts)
        with pytest.raises(firth.TrainingFailed, match="got 3 words, under half of the 10"):
            train(texts[:30], min_count=2, max_words=9)
        assert len(train(short_texts, **options)) == 3
    import_version(tmp_path / "imported")
    with pytest.raises(firth.TrainingFailed, match="--force"):
        import_version(tmp_path / "imported", word_count=3)


def test_files_are_read_only_and_directories_are_not(model_directory):
    for path in (model_directory / "1").rglob("*"):
        assert bool(path.stat().st_mode & 0o222) == path.is_dir()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_killed_write_leaves_no_file(tmp_path):
    script = (
        "import os, pathlib, sys; from firth.storage.files import write_atomically\n"
        "with write_atomically(pathlib.Path(sys.argv[1]), False): os.kill(os.getpid(), 9)"
    )
    process = subprocess.run([sys.executable, "-c", script, tmp_path / "out"], timeout=60)
    assert (process.returncode, list(tmp_path.iterdir())) == (-signal.SIGKILL, [])
