import pytest

import firth
import firth_trainer


def test_blocked_word_is_never_returned_even_after_retraining(tmp_path):
    lines = ["ann ann's anna mary-ann planner called today"] * 50
    options = {"output": tmp_path / "m", "dim": 8}
    firth_trainer.train(texts=lines, **options)
    (tmp_path / "list.txt").write_text("\ufeff# names\r\n ANN \r\n\r\nzoe\r\n")
    blocked = firth_trainer.add_blocklist(tmp_path / "m", tmp_path / "list.txt")
    assert (tmp_path / "m/2/vectors.npy").samefile(tmp_path / "m/1/vectors.npy")
    retrained = firth_trainer.train(texts=[*lines, "zoe called " * 9], **options)
    for model in (blocked, retrained):
        allowed = {"anna", "planner", "called", "today"}
        assert {entry.word for entry in model.words()} == allowed
        assert {word for word, _ in model.neighbors("ann", include_inputs=True)} == allowed
        assert model.neighbors("today", candidates=["ann"]) == []
        assert {word for word, _ in model.odd_one_out(["ann", "today", "called"])} <= allowed
        with pytest.raises(firth.UnknownWord) as error:
            model.vector("annn", oov="error")
        assert error.value.suggestions == ["anna"]
    assert "zoe" not in dict(
        firth_trainer.train(
            texts=["zoe called " * 9], drop_parts=True, force=True, **options
        ).neighbors("called")
    )
