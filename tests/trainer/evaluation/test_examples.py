import json

import pytest

import firth
from firth_trainer.evaluation.examples import read_labelled, read_rated, read_tagged
from tests.helpers import get_data_path
from tests.support.corpus_files import encode_parquet


@pytest.mark.parametrize(
    "text",
    [
        "#\tO\nRome\tB-x\n\t\nok\tO\n",
        "\ufeff-DOCSTART- -X- O\r\n\r\n# SYM O\r\nRome NNP B-x\r\n\r\n\r\nok UH O",
        "# text = x\n1-2\tx" + "\t_" * 8 + "\n1\t#\t_\tO" + "\t_" * 6 + "\n2\tRome\t_\tB-x" + "\t_" * 6
        + "\n\n# newpar\n1\tok\t_\tO" + "\t_" * 6 + "\n",
    ],
    ids=["conll", "conll-2003", "conllu"],
)  # fmt: skip
def test_tagged_file_variants_are_parsed(tmp_path, text):
    (tmp_path / "f").write_bytes(text.encode())
    assert read_tagged(tmp_path / "f", "utf-8") == [[("#", "O"), ("Rome", "B-x")], [("ok", "O")]]


TEXTS, LABELS = ["good, very good", "bad film", "so good"], ["1", "0", "1"]


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("f", "", "{1} {0}\n"),
        ("f.txt", "", "__label__{1} {0}\r\n"),
        ("f", "sentence\tlabel\n", "{0}\t{1}\n"),
        ("f.csv", "", '{1},"{0}"\n'),
        ("f.csv", "My reviews\n\nid;Label;Review\n", "7;{1};{0}\n"),
        ("f.jsonl", "", '{{"label": {1}, "text": "{0}"}}\n'),
    ],
)
def test_labelled_file_variants_are_parsed(tmp_path, name, head, row):
    (tmp_path / name).write_bytes(
        (head + "".join(map(row.format, TEXTS, LABELS, strict=False))).encode()
    )
    assert read_labelled(tmp_path / name, "utf-8") == (TEXTS, LABELS)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", '"{0}",a cat,{1}\n'),
        ("", "main\tMSR\t2012\t0001\t{1}.0\t{0}\ta cat\n"),
        ("score;one;two;id\n", "{1},0;{0};a cat;7\n"),
    ],
)
def test_rated_file_variants_are_parsed(tmp_path, head, row):
    (tmp_path / "f").write_text(head + "".join(map(row.format, TEXTS, LABELS, strict=False)))
    assert read_rated(tmp_path / "f", "utf-8") == (TEXTS, ["a cat"] * 3, [1, 0, 1])


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_tagged, "a O\nb\n", "line 2"),
        (read_tagged, "", "no examples"),
        (read_labelled, "".join(f"w{i} good 1\n" for i in range(50)), "50 different labels"),
        (read_labelled, "a\tb\tc\nd\te\tf\n", "`text` and `label`"),
        (read_rated, "a b,c d,1 or 2\ne f,g h,1\ni j,k l,2\n", "line 1"),
        (read_rated, json.dumps([1]), "2 texts"),
    ],
)
def test_ambiguous_file_is_rejected(tmp_path, read, text, message):
    (tmp_path / "f").write_text(text)
    with pytest.raises(firth.BadFile, match=message):
        read(tmp_path / "f", "utf-8")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.csv", b"text,label\nso good,1\n,0\nbad film,NA\n"),
        ("f.jsonl", b'{"text": "so good", "label": 1}\n{"label": 0}\n{"text": "a", "label": NaN}'),
        ("f.parquet", encode_parquet({"text": ["so good", None, "a"], "label": ["1", "0", None]})),
    ],
    ids=["csv", "json", "parquet"],
)
def test_example_with_missing_value_is_skipped_and_counted(tmp_path, caplog, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_labelled(tmp_path / name, "utf-8") == (["so good"], ["1"])
    assert "skipped 2 rows with a missing value" in caplog.text


def test_published_files_have_expected_size():
    def count_examples(name):
        sentences = read_tagged(get_data_path(f"eval/tasks/{name}"), "utf-8")
        return len(sentences), sum(map(len, sentences))

    assert count_examples("emerging.test.annotated") == (1287, 23394)
    assert count_examples("en_ewt-ud-test.conllu")[0] == 2077
    assert len(read_labelled(get_data_path("eval/tasks/stsa.binary.test"), "utf-8")[0]) == 1821
    assert len(read_rated(get_data_path("eval/tasks/stsb-en-test.csv"), "utf-8")[2]) == 1379
