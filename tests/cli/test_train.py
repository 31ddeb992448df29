import pytest

import firth
from tests.helpers import generate_topic_lines, read_words_and_vectors


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--workers", 2], "--cluster"),
        (["--cluster", "local", "--method", "glove"], "only for --method"),
        (["--cluster", "local", "--phrases"], "--phrases"),
        (["-", "--cluster", "local"], "every node can read"),
    ],
)
def test_unsupported_cluster_options_are_rejected(corpus, tmp_path, cli, flags, message):
    assert message in cli("train", corpus, "-o", tmp_path / "m", *flags)[2]


def test_identifiers_are_masked_and_counted(tmp_path, cli):
    (tmp_path / "t.txt").write_text("ann@example.org phoned from 555 123 4567 today\n" * 9)
    status, _, stderr = cli("train", tmp_path / "t.txt", "-o", tmp_path / "m", "--dim", 4)
    assert (status, "9 as <email>, 9 as <phone>" in stderr) == (0, True)
    assert set(read_words_and_vectors(firth.load(tmp_path / "m"))[0]) == {
        "<email>",
        "<phone>",
        "phoned",
        "from",
        "today",
    }


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", [], "no words"),
        ("one two three", [], "--min-count"),
        ("a\nb\n" * 9, [], "share a line"),
        (None, [], "no such file"),
        ("a b " * 9, ["--dim", "0"], "--dim"),
        ("a b " * 9, ["--dim", "5000"], "4096"),
        ("a b " * 9, ["--lr", "nan"], "--lr"),
        ("a b " * 9, ["--subwords", "6-3"], "--subwords"),
        ("a b " * 9, ["--method", "svd", "--lr", "1"], "only for --method"),
        ("a b " * 9, ["--nonsense"], "--nonsense"),
        ("\n".join(generate_topic_lines()), ["--lr", "50"], "diverged"),
        ("\n".join(generate_topic_lines()), ["--lr", "1e30", "--method", "glove"], "diverged"),
        (
            " ".join(f"w{i}" for i in range(5001)),
            ["--loss", "softmax", "--min-count", "1"],
            "5,000",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_error_is_one_line_and_publishes_nothing(tmp_path, cli, text, flags, message):
    if text is not None:
        (tmp_path / "t.txt").write_text(text)
    status, output, stderr = cli("train", tmp_path / "t.txt", "-o", tmp_path / "models/m", *flags)
    assert status != 0
    assert output == ""
    assert stderr.splitlines()[-1].startswith("firth: ")
    assert message in stderr.splitlines()[-1]
    assert not (tmp_path / "models").exists()
