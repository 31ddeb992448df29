import shutil

import pytest

import firth
from firth_trainer import train
from firth_trainer.runtime import resources
from tests.helpers import FAST_OPTIONS


def test_insufficient_memory_or_disk_fails_before_training(corpus, tmp_path, monkeypatch):
    observed, usage = [], shutil.disk_usage(tmp_path)
    (tmp_path / "limit").write_text("1000\n")
    with monkeypatch.context() as patch:
        patch.setattr(resources, "LIMIT_FILES", [tmp_path / "limit"])
        with pytest.raises(firth.TooLarge, match=r"MB of memory.*--dim"):
            train(corpus, tmp_path / "m", progress=observed.append, **FAST_OPTIONS)
    assert "Training" not in {status.stage for status in observed}
    for free, remedy in [(1000, "less text"), (1_000_000, "--dim")]:
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        with pytest.raises(firth.TooLarge, match=f"of disk.*{remedy}"):
            train(corpus, tmp_path / "m", dim=4096)
