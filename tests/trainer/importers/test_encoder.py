import shutil

import pytest

import firth
from firth_trainer import add_blocklist, import_vectors, train
from firth_trainer.importers.encoder import read_word_list
from tests.helpers import FAST_OPTIONS


def test_import_from_local_directory_uses_model_vocabulary_and_blocklist(
    encoder_files, topics_copy, corpus, tmp_path
):
    local = shutil.copytree(encoder_files, tmp_path / "local")
    (local / "modeling.py").write_text("raise SystemExit('code from the model was run')")
    (tmp_path / "blocked").write_text("peach")
    base = add_blocklist(topics_copy, tmp_path / "blocked")
    for _ in range(2):
        model = import_vectors(local, tmp_path / "m", vocabulary=topics_copy)
    assert model.words() == base.words()
    assert model.neighbors("cello", 1)[0].word == "violin"
    with pytest.raises(firth.TrainingFailed, match="--drop-parts"):
        train(corpus, tmp_path / "m", **FAST_OPTIONS)
    with pytest.raises(firth.InvalidRequest, match="vocabulary"):
        import_vectors(local, tmp_path / "other")
    (local / "onnx/model.onnx").write_bytes(b"not a graph")
    with pytest.raises(firth.BadFile, match="not a BERT-style encoder"):
        import_vectors(local, tmp_path / "other", vocabulary=topics_copy)


@pytest.mark.parametrize(
    "text", ["new york 7\nthe 900\n", "My words\nCount;Word;Note\n7,0;new york;x\n9E+02;the;y\n"]
)
def test_word_list_counts_are_parsed(tmp_path, text):
    (tmp_path / "words").write_text(text)
    words, counts = read_word_list(tmp_path / "words", "utf-8")
    assert (words, counts.tolist()) == (["the", "new york"], [900, 7])
