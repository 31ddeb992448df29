import pickle
import subprocess
import sys

import numpy as np
import pytest

import firth
from firth.api.info import Info
from tests.helpers import run_firth
from tests.support.brute_force import generate_words


def test_info_has_the_keys_that_its_type_declares(topics_directory):
    assert firth.load(topics_directory).info().keys() == Info.__required_keys__


def test_model_can_be_pickled(topics_directory):
    model = firth.load(topics_directory)
    assert pickle.loads(pickle.dumps(model)).neighbors("plum") == model.neighbors("plum")


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "import firth; firth.load(sys.argv[1]).vector('plums')",
            "faiss sklearn numba scipy httpx",
        ),
        ("import firth_service.app, firth_cli.commands.serve", "numba sklearn"),
        ("from firth_cli.main import _build_app; _build_app('--help')", "numpy pydantic fastapi"),
    ],
)
def test_heavy_modules_are_imported_lazily(topics_directory, code, absent):
    script = f"import sys; {code}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, topics_directory], text=True
    ).split()
    assert not set(absent.split()) & set(loaded)


def test_fast_path_matches_validated_queries(large_model):
    model, words = large_model[0], generate_words(3000)[::7]
    np.testing.assert_array_equal(
        model.batch("vector", words), model.batch("vector", words, oov="error")
    )
    assert model.similarity("w1", "w2") == model.similarity("w1", "w2", metric="cosine")
    model.vector("w0")[:] = model.batch("vector", words)[0][:] = 0
    assert model.vector("w0").any()
    for bad in (None, 3, "", "\ud800"):
        assert isinstance(model.batch("vector", [*words, bad])[-1], firth.InvalidRequest)
        with pytest.raises(firth.InvalidRequest):
            model.similarity("w1", bad)


def test_non_utf8_input_is_rejected(topics_directory, cased_model):
    for model in (firth.load(topics_directory), cased_model):
        assert "caf\udce9" not in model
        assert 3 not in model
        with pytest.raises(firth.InvalidRequest, match=r"input\[1\] is not"):
            model.embed(["plum tree", "plum tree caf\udce9"])
    completed = run_firth("embed", topics_directory, input=b"plum\nplum caf\xe9\n")
    assert (completed.returncode, completed.stderr) == (
        1,
        b"firth: input[1] is not a string of UTF-8 text\n",
    )


def test_every_public_name_resolves():
    assert [getattr(firth, name).__name__ for name in firth.__all__] == firth.__all__
    assert not hasattr(firth, "open_model")
