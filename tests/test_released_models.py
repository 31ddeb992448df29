"""Models written by a release must open and give that release's answers.

tests/released/README.md describes the samples. Never regenerate them.
"""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import firth
from firth.storage.manifest import FORMAT_VERSION
from firth.text.masking import PLACEHOLDERS
from firth_trainer import copy_model, train

RELEASED = Path(__file__).with_name("released")
TRAINED_SAMPLES = ["format-1-parts", "format-1-counts"]
SAMPLES = [*TRAINED_SAMPLES, "format-1-imported", "format-1-encoder", "format-2"]
UPDATE_TEXTS = ["plum cherry apricot melon orchard", "cello piano sonata"] * 25


def extract_model(sample, output_directory):
    """Extract the archive of `sample`, and return the model's directory."""
    with tarfile.open(RELEASED / f"{sample}.tar.gz") as archive:
        archive.extractall(output_directory, filter="data")
    (model_directory,) = (path for path in output_directory.iterdir() if path.is_dir())
    return model_directory


def read_records(sample):
    lines = (RELEASED / f"{sample}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def flatten_answer(answer):
    if isinstance(answer, firth.Input):
        answer = [answer.text, answer.word, answer.source, answer.coverage, answer.missing]
    if isinstance(answer, list | tuple | np.ndarray):
        return [value for item in answer for value in flatten_answer(item)]
    return [answer]


def assert_same_answer(actual, expected, query):
    if isinstance(actual, firth.Perplexity):
        # Release 0.2 did not charge for an unknown word's spelling.
        pairs = list(zip(actual.tokens, expected[2], strict=True))
        assert all(token.logprob <= logprob + 1e-3 for token, (_, logprob, _) in pairs)
        actual = [actual.unknown, [token for token, _ in pairs if token.known]]
        expected = [expected[1], [recorded for token, recorded in pairs if token.known]]
    if isinstance(actual, firth.Ranking):
        # Release 0.2 returned mask tokens as results.
        mask_count = sum(word in PLACEHOLDERS for word, _ in expected)
        expected = [result for result in expected if result[0] not in PLACEHOLDERS]
        actual = actual[: len(expected)] if mask_count else actual
    assert flatten_answer(actual) == pytest.approx(flatten_answer(expected), abs=1e-3), query


def assert_recorded_answers(model, records):
    assert records
    for record in records:
        method = getattr(model, record["method"])
        arguments, options = record["arguments"], record["options"]
        if "error" in record and record["method"] == "embed":
            # The release refused a batch that had an unusable text.
            assert model.embed_with_report(*arguments).unusable
        elif "error" in record:
            with pytest.raises(getattr(firth, record["error"])):
                method(*arguments, **options)
        else:
            assert_same_answer(method(*arguments, **options), record["expected"], record)


@pytest.mark.parametrize("sample", ["format-1", *SAMPLES])
def test_checksums_verify(sample, tmp_path):
    model_directory = extract_model(sample, tmp_path)
    command = [sys.executable, "-m", "firth_cli", "info", model_directory, "--verify"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("format_version", range(1, FORMAT_VERSION + 1))
def test_each_format_updates(format_version, tmp_path):
    model_directory = extract_model(f"format-{format_version}", tmp_path)
    model = firth.load(model_directory)
    updated = train(texts=UPDATE_TEXTS, from_model=model_directory)
    assert updated.info()["parts"] == model.info()["parts"]
    assert updated.vector("plum", normalize=True) @ model.vector("plum", normalize=True) > 0.95


def test_first_sample_gives_recorded_answers(tmp_path):
    sample = "format-1"
    model_directory = extract_model(sample, tmp_path)
    model = firth.load(model_directory)
    for method, arguments, expected in read_records(sample):
        assert_same_answer(getattr(model, method)(*arguments), expected, method)
    assert model.info()["parts"] == ["affect", "blocklist", "lm"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_sample_gives_recorded_answers(sample, tmp_path):
    header, *records = read_records(sample)
    if "encoder" in header["info"]["parts"]:
        for module in ("onnxruntime", "tokenizers"):
            pytest.importorskip(module, reason="the transformer extra is not installed")
    model = firth.load(extract_model(sample, tmp_path))
    assert {key: model.info()[key] for key in header["info"]} == header["info"]
    assert_recorded_answers(model, records)


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("format-1", "tiny@83fb2bc0"),
        ("format-1-parts", "parts@5b766f71"),
        ("format-1-counts", "counts@14c3f60a"),
        ("format-1-imported", "imported@d8018ef2"),
        ("format-1-encoder", "encoder@29152321"),
        ("format-2", "tiny@29eeaa2a"),
    ],
)
def test_content_id_never_changes(sample, expected, tmp_path):
    model_directory = extract_model(sample, tmp_path)
    assert firth.load(model_directory).info()["content_id"] == expected
    assert (
        copy_model(model_directory, tmp_path / "copy" / model_directory.name).info()["content_id"]
        == expected
    )


@pytest.mark.parametrize("sample", TRAINED_SAMPLES)
def test_if_changed_matches_released_digest(sample, tmp_path):
    header = read_records(sample)[0]
    if header["info"]["lm"]:
        pytest.importorskip("optax", reason="rebuilding the network needs the neural extra")
    model_directory = extract_model(sample, tmp_path)
    version, options = header["info"]["version"], header["train_options"]
    corpus_path = tmp_path / "corpus.txt"
    unchanged = train(corpus_path, model_directory, if_changed=True, **options)
    assert unchanged.info()["versions"] == [version]
    retrained = train(corpus_path, model_directory, if_changed=True, window=2, **options)
    assert retrained.info()["versions"] == [version, version + 1]


def test_retrain_rebuilds_released_language_model(tmp_path, caplog):
    pytest.importorskip("optax")
    model_directory = extract_model("format-1-parts", tmp_path)
    assert firth.load(model_directory).next_word(prefix="sonata")
    scrubbed = (tmp_path / "corpus.txt").read_text(encoding="utf-8").replace("sonata", "")
    model = train(texts=[scrubbed], output=model_directory, dim=8, min_count=1)
    assert model.info()["lm"] == "mixed"
    assert not model.next_word(prefix="sonata")
    assert "parts:4 still has the old part" in caplog.text


def test_update_inherits_released_parts(tmp_path):
    _, *records = read_records("format-1-parts")
    model_directory = extract_model("format-1-parts", tmp_path)
    updated = train(texts=UPDATE_TEXTS, from_model=model_directory)
    assert updated.info()["parts"] == ["lm", "neighbors", "wordnet"]
    assert updated.relations("mice").lemmas == ["mouse"]
    assert_same_answer(
        updated.neighbors("plum", 5), updated.neighbors("plum", 5, exact=True), "neighbors"
    )
    assert_recorded_answers(
        updated, [record for record in records if record["method"] in ("next_word", "perplexity")]
    )
