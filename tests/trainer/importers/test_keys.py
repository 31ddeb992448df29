import base64

import pytest

import firth
from tests.helpers import encode_binary_vectors, encode_text_vectors, import_bytes
from tests.support.vector_files import TEXT, VECTORS, WORDS, has_vectors


@pytest.mark.parametrize("write", [encode_text_vectors, encode_binary_vectors])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["北京", "大学", "the"]),
        ("latin-1", ["café", "a", "the"]),
        ("cp1251", ["да", "нет", "я"]),
    ],
)
def test_other_encoding_must_be_named(tmp_path, write, encoding, words):
    content = write([word.encode(encoding) for word in words], VECTORS[:3])
    with pytest.raises(firth.BadFile, match="--encoding"):
        import_bytes(tmp_path / "m", content)
    assert has_vectors(import_bytes(tmp_path / "m", content, encoding=encoding), words, VECTORS[:3])


def test_encoding_of_other_files_does_not_change_utf8_keys(tmp_path):
    assert has_vectors(import_bytes(tmp_path / "m", TEXT, encoding="cp1252"), WORDS, VECTORS)


def test_deeplearning4j_keys_are_decoded(tmp_path):
    keys = [b"B64:" + base64.b64encode(word.encode()) for word in WORDS]
    content = b"6 5 600\n" + encode_text_vectors(keys, VECTORS, header=False)
    assert has_vectors(import_bytes(tmp_path / "m", content), WORDS, VECTORS)


@pytest.mark.parametrize(
    ("template", "pattern"), [("/c/en/{}", "^/c/en/"), ("{}_NOUN", "[_|][A-Z]+$")]
)
def test_affixes_are_stripped_or_suggested(tmp_path, caplog, template, pattern):
    content = encode_text_vectors(list(map(template.format, WORDS)), VECTORS)
    assert has_vectors(import_bytes(tmp_path / "m", content, strip=pattern), WORDS, VECTORS)
    with pytest.raises(firth.UnknownWord) as error:
        import_bytes(tmp_path / "m", content).vector("Café")
    assert error.value.suggestions[0] == template.format("café")
    assert f"--strip {pattern!r}" in caplog.text


def test_first_of_keys_that_strip_makes_equal_is_kept(tmp_path):
    content = encode_text_vectors(["run_VERB", "run_NOUN", "cat_NOUN"], VECTORS[:3])
    model = import_bytes(tmp_path / "m", content, strip="_[A-Z]+$")
    assert has_vectors(model, ["run", "cat"], VECTORS[[0, 2]])


@pytest.mark.parametrize(
    ("pattern", "message"), [("^/c/", "matches no key"), ("(", "invalid regular")]
)
def test_unusable_pattern_is_rejected(tmp_path, pattern, message):
    with pytest.raises(firth.InvalidRequest, match=message):
        import_bytes(tmp_path / "m", TEXT, strip=pattern)
