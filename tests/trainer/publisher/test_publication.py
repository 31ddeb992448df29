from concurrent.futures import ThreadPoolExecutor

import pytest

import firth
from firth_trainer import train
from tests.helpers import FAST_OPTIONS


def test_retrained_version_is_aligned_and_preserves_cosines(corpus, topics_copy, tmp_path):
    old = firth.load(topics_copy)
    new, unaligned = (
        train(corpus, directory, seed=5, **FAST_OPTIONS)
        for directory in (topics_copy, tmp_path / "free")
    )
    for word in ["apricot", "violin", "apricots"]:
        agreement = [
            old.vector(word, normalize=True) @ m.vector(word, normalize=True)
            for m in (new, unaligned)
        ]
        assert agreement[0] > 0.9 > agreement[1]
        assert new.similarity(word, "plum") == pytest.approx(
            unaligned.similarity(word, "plum"), abs=1e-5 if word in new else 1e-2
        )


def test_version_numbers_are_unique_and_prune_keeps_newest(corpus, topics_copy, cli):
    with ThreadPoolExecutor(3) as pool:
        names = pool.map(
            lambda _: train(corpus, topics_copy, epochs=1, **FAST_OPTIONS).name, range(3)
        )
        assert sorted(names) == ["topics:2", "topics:3", "topics:4"]
    (topics_copy / "4").rename(topics_copy.parent / "rolled-back")
    assert firth.load(topics_copy).name == "topics:3"
    assert train(corpus, topics_copy, epochs=1, **FAST_OPTIONS).name == "topics:5"
    assert cli("prune", topics_copy, "--keep", 2)[1] == "deleted versions 1, 2\n"
    assert firth.load(f"{topics_copy}:3").info()["versions"] == [3, 5]
    assert cli("prune", topics_copy, "--keep", 0)[0] == 1
