import json
import os

import pytest

from tests.helpers import create_model, generate_vectors, run_firth


@pytest.mark.parametrize("option", ["--seed", "--min-count", "--memory"])
def test_huge_integer_is_refused(cli, corpus, tmp_path, option):
    status, _, error = cli("train", corpus, "-o", tmp_path / "m", option, 10**30)
    assert status == 1
    assert "expected an integer below 2**6" in error


@pytest.mark.parametrize(
    ("path", "expected"), [("~no-such-user/m", "home directory"), ("s3://bucket/m", "firth copy")]
)
def test_path_that_is_not_local_is_refused(
    cli, corpus, topics_directory, tmp_path, monkeypatch, path, expected
):
    monkeypatch.chdir(tmp_path)
    for arguments in [
        ("train", corpus, "-o", path),
        ("export", topics_directory, path, "--format", "glove"),
    ]:
        status, _, error = cli(*arguments)
        assert (status, expected in error) == (1, True), arguments
    assert list(tmp_path.iterdir()) == []


def test_standard_output_need_not_be_utf_8(tmp_path):
    create_model(tmp_path / "m", ["café", "東京"], generate_vectors(2, 4))
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    table = run_firth("words", tmp_path / "m", env=environment).stdout.decode("latin-1")
    assert "café" in table
    assert r"\u6771\u4eac" in table
    reply = json.loads(run_firth("words", tmp_path / "m", "--json", env=environment).stdout)
    assert [entry["word"] for entry in reply["words"]] == ["café", "東京"]
