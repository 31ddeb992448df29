import pytest

import firth
import firth_trainer


def test_corruption_is_detected_and_named(topics_copy, cli):
    index = topics_copy / "1/index.faiss"
    index.write_bytes(index.read_bytes()[:-4] + b"oops")
    with pytest.raises(firth.DamagedModel, match="checksum"):
        firth.load(topics_copy).neighbors("plum")
    assert cli("info", topics_copy, "--verify")[0] == 1
    assert len(firth_trainer.add_index(topics_copy).neighbors("plum")) == 10
    (topics_copy / "2/norms.npy").chmod(0o644)
    (topics_copy / "2/norms.npy").write_bytes(b"")
    with pytest.raises(firth.DamagedModel, match=r"norms\.npy"):
        firth.load(topics_copy)
