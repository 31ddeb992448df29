import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata

import pytest
from xopen import xopen

import firth
from firth_trainer import train
from tests.helpers import are_models_identical, run_firth
from tests.support.corpus_files import LINES, OPTIONS, TEXT, create_zip, train_on_file


def encode_table(delimiter=",", header=("id", "text", "author"), preamble=""):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(
        [header, *((i, t, "ann") for i, t in enumerate(LINES))]
    )
    return (preamble + file.getvalue()).encode()


def encode_json_lines(wrap):
    return "".join(json.dumps(wrap(line)) + "\n" for line in LINES).encode()


EQUIVALENT_FILES = {
    "crlf.txt": (TEXT.replace("\n", "\r\n").encode(), {}),
    "cr.txt": (TEXT.replace("\n", "\r").encode(), {}),
    "bom.txt": (TEXT.encode("utf-8-sig"), {}),
    "nfd.txt": (unicodedata.normalize("NFD", TEXT).encode(), {}),
    "blank.txt": (("\n \n" + TEXT.replace("\n", "\n\n\t\n")).encode(), {}),
    "nbsp.txt": (TEXT.replace(" ", "\u00a0").encode(), {}),
    "curly.txt": (TEXT.replace("'", "’").rstrip().encode(), {}),
    "cp1252.txt": (TEXT.encode("cp1252"), {"encoding": "cp1252"}),
    "utf16.txt": (TEXT.encode("utf-16"), {"encoding": "utf-16"}),
    "t.txt.gz": (gzip.compress(TEXT.encode()), {}),
    "t.bz2": (bz2.compress(TEXT.encode()), {}),
    "unnamed-xz": (lzma.compress(TEXT.encode()), {}),
    "t.zip": (
        create_zip(
            {"a.txt": "\n".join(LINES[:9]), "b/c.txt": "\n".join(LINES[9:]), "__MACOSX/x": "\0"}
        ),
        {},
    ),
    "t.jsonl": (encode_json_lines(lambda line: {"id": "x y", "text": line}), {}),
    "json.txt": (encode_json_lines(lambda line: {"id": "x y", "text": line}), {}),
    "t.jsonl.gz": (
        gzip.compress(encode_json_lines(lambda line: {"a": {"b": line}})),
        {"text_field": "a.b"},
    ),
    "t.csv": (encode_table(), {}),
    "csv.txt": (encode_table(), {}),
    "semicolons.csv": (encode_table(";", preamble="\ufeffsep=;\r\nTickets, 2024\r\n\r\n"), {}),
    "t.tsv": (encode_table("\t", ("id", "Note ", "text2")), {"text_field": "note"}),
    "raw.tsv": (("id\ttext\n" + "".join(f'1\t"{line}\n' for line in LINES)).encode(), {}),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_file_variant_gives_same_model_as_clean_file(clean_model, tmp_path, name):
    content, options = EQUIVALENT_FILES[name]
    assert are_models_identical(train_on_file(tmp_path, name, content, **options), clean_model)


def test_directories_globs_zstd_and_urls_give_same_model(clean_model, tmp_path, file_server):
    directory, url = file_server
    (directory / "deep").mkdir()
    (directory / ".DS_Store").write_bytes(b"\0")
    (directory / "a.txt").write_text("\n".join(LINES[:9]))
    with xopen(directory / "deep/b.txt.zst", "wt", threads=0) as file:
        file.write("\n".join(LINES[9:]))
    path_variants = [
        directory,
        f"{directory}/**/*.txt*",
        [f"{url}/a.txt?token=1", f"{url}/deep/b.txt.zst"],
    ]
    for i, paths in enumerate(path_variants):
        assert are_models_identical(train(paths, tmp_path / f"m{i}", **OPTIONS), clean_model)
    with pytest.raises(firth.BadFile, match="404") as error:
        train(f"{url}/missing?token=secret", tmp_path / "m")
    assert "secret" not in str(error.value)


def test_model_inside_corpus_directory_is_not_read(tmp_path):
    (tmp_path / "t.txt").write_text(TEXT)
    train(tmp_path, tmp_path / "m", **OPTIONS)
    assert train(tmp_path, tmp_path / "m", **OPTIONS).name == "m:2"


def test_stdin_gives_same_model(clean_model, tmp_path):
    flags = ["--dim", 16, "--min-count", 1, "--threads", 1, "--epochs", 2]
    completed = run_firth(
        "train", "-", "-o", tmp_path / "m", *flags, input=EQUIVALENT_FILES["t.jsonl"][0]
    )
    assert completed.returncode == 0, completed.stderr
    assert are_models_identical(firth.load(tmp_path / "m"), clean_model)


MALFORMED_FILES = {
    "latin.txt": (("plain\r\nplain\r\n" + TEXT).encode("cp1252"), r"latin.txt, line 3.*--encoding"),
    "late.txt": (b"plain text\n" * 100_000 + b"caf\xe9 ", r"line 100001.*--encoding"),
    "utf16.txt": (TEXT.encode("utf-16"), "--encoding utf-16"),
    "photo.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "photo.png.*binary"),
    "truncated.gz": (gzip.compress(TEXT.encode())[:-30], "truncated.gz.*truncated"),
    "truncated.zip": (create_zip({"a": TEXT})[:-30], "truncated.zip.*truncated"),
    "two.jsonl": (encode_json_lines(lambda line: {"q": line, "a": line}), "--text-field.*'q', 'a'"),
    "broken.jsonl": (b'{"text": "a"}\n{"text": \n', "line 2"),
    "numbers.json": (b"[1, 2]", "expected a JSON object"),
    "two.csv": (encode_table(header=("id", "q", "a")), "--text-field.*'id', 'q', 'a'"),
    "unquoted.csv": (b"id,text\n1,well, then\n", "line 2: expected 2 fields, got 3"),
    "open.csv": (b'id,text\n1,"well\n2,then\n', "line 2: a quote"),
}


@pytest.mark.parametrize("name", MALFORMED_FILES)
def test_malformed_corpus_error_names_cause(tmp_path, name):
    content, message = MALFORMED_FILES[name]
    with pytest.raises(firth.BadFile, match=message):
        train_on_file(tmp_path, name, content)
    assert not (tmp_path / "m").exists()
