import json
import re

import pytest

import firth
from firth_trainer import import_vectors


def test_cached_encoder_is_imported_offline(encoder_source, encoder_model, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    (words := tmp_path / "words.txt").write_text("bank\nriver")
    model = import_vectors(encoder_source, tmp_path / "m", vocabulary=words, subwords="off")
    assert (model.embed(["a river"]) == encoder_model.embed(["a river"])).all()
    record = json.loads((tmp_path / "m/1/manifest.json").read_text())["parts"]["encoder"]
    assert re.fullmatch("[0-9a-f]{40}", record["revision"])
    with pytest.raises(firth.BadFile, match="cannot download hf:example/uncached"):
        import_vectors("hf:example/uncached", tmp_path / "m", vocabulary=words)
