import numpy as np
import pytest

import firth
from tests.helpers import generate_vectors, import_bytes
from tests.support.vector_files import has_vectors

WORDS = ["the", "1990", "café", "new york", 'say "hi", 2', "NA"]
VECTORS = generate_vectors(6, 4)
QUOTED = ['"{}"'.format(word.replace('"', '""')) for word in WORDS]
MINIMAL = [quoted if '"' in word else word for word, quoted in zip(WORDS, QUOTED, strict=True)]
R_QUOTED = ['"{}"'.format(word.replace('"', '\\"')) for word in WORDS]


def format_table(header, template, keys=MINIMAL, delimiter=",", point="."):
    lines = [
        template.format(
            key=key, i=i, j=i + 1, values=delimiter.join(map(repr, row)).replace(".", point)
        )
        for i, (key, row) in enumerate(zip(keys, VECTORS.tolist(), strict=True))
    ]
    return "\n".join([*filter(None, [header]), *lines, ""]).encode()


CSV = format_table("word,0,1,2,3", "{key},{values}")
TABLES = {
    "pandas": CSV,
    "pandas-tsv": format_table("word\t0\t1\t2\t3", "{key}\t{values}", delimiter="\t"),
    "pandas-unnamed-index": format_table(",0,1,2,3", "{key},{values}"),
    "pandas-row-numbers": format_table(",word,0,1,2,3", "{i},{key},{values}"),
    "pandas-list": format_table("word,embedding", '{key},"[{values}]"', delimiter=", "),
    "word-last": format_table("0,1,2,3,word", "{values},{key}"),
    "other-columns": format_table("pos,word,count,d0,d1,d2,d3", "N,{key},7{i},{values}"),
    "r-numbered-key": format_table("V1,V2,V3,V4,V5", "{key},{values}"),
    "float-header": format_table("word,0.0,1.0,2.0,3.0", "{key},{values}"),
    "frequency-column": format_table(",freq,0,1,2,3,note", "{key},0.{j},{values},x"),
    "named-columns": format_table("term,x,y,z,w", "{key},{values}"),
    "headerless-csv": format_table("", "{key},{values}"),
    "tab-then-commas": format_table("", "{key}\t{values}"),
    "r-csv": format_table('"","V1","V2","V3","V4"', "{key},{values}", QUOTED),
    "r-csv2": format_table('"";"V1";"V2";"V3";"V4"', "{key};{values}", QUOTED, ";", ","),
    "r-table": format_table('"V1" "V2" "V3" "V4"', "{key} {values}", R_QUOTED, " "),
    "r-table-headerless": format_table("", "{key} {values}", R_QUOTED, " "),
    "r-table-word2vec-header": format_table("6 4", "{key} {values}", R_QUOTED, " "),
    "r-row-names": format_table('"w" "X1" "X2" "X3" "X4"', '"{j}" {key} {values}', R_QUOTED, " "),
    "excel": b"\xef\xbb\xbfMy vectors,,,,\r\n,,,,\r\n" + CSV.replace(b"\n", b"\r\n") + b",,,,",
}


@pytest.mark.parametrize("name", TABLES)
def test_table_gives_plain_words(tmp_path, name):
    assert has_vectors(import_bytes(tmp_path / "m", TABLES[name]), WORDS, VECTORS)


@pytest.mark.parametrize(
    ("header", "keys", "delimiter"),
    [
        ("", ["7", "-3", "3", "12", "5", "40"], " "),
        ("", [f"item {i}" for i in range(6)], "\t"),
        ("", [f"item {i}" for i in range(6)], ","),
        ("", ['"', '"a"', "#", "word", ",", "|"], " "),
        ("6 4", [f"40{i}.9" for i in range(6)], " "),
        ("id,0,1,2,3", [f"40{i}.9" for i in range(6)], ","),
    ],
)
def test_keys_that_resemble_values_or_syntax_are_kept(tmp_path, header, keys, delimiter):
    content = format_table(header, "{key}" + delimiter + "{values}", keys, delimiter)
    assert has_vectors(import_bytes(tmp_path / "m", content), keys, VECTORS)


MATRICES = {
    "savetxt": format_table("", "{values}", delimiter=" "),
    "savetxt-comment": format_table("# my vectors", "{values}"),
    "shape-header": format_table("6 4", "{values}", delimiter=" "),
    "projector": format_table("", "{values}", delimiter="\t"),
    "pandas": format_table("0,1,2,3", "{values}"),
    "pandas-index": format_table(",0,1,2,3", "{i},{values}"),
    "r": format_table('"V1" "V2" "V3" "V4"', '"{j}" {values}', delimiter=" "),
}


@pytest.mark.parametrize("name", MATRICES)
def test_matrix_requires_words(tmp_path, name):
    with pytest.raises(firth.BadFile, match="--words"):
        import_bytes(tmp_path / "m", MATRICES[name])
    (words := tmp_path / "words").write_text("\n".join(WORDS))
    assert has_vectors(import_bytes(tmp_path / "m", MATRICES[name], words=words), WORDS, VECTORS)


def test_row_with_missing_value_is_skipped(tmp_path, caplog):
    model = import_bytes(tmp_path / "m", CSV.replace(repr(float(VECTORS[0, 1])).encode(), b""))
    assert has_vectors(model, WORDS[1:], VECTORS[1:])
    assert "skipped 1 words" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace(b"new york", b"new,york"), "row 4: expected 5 columns, got 6"),
        (CSV.replace(repr(float(VECTORS[2, 1])).encode(), b"x"), "row 3: expected a number"),
        (CSV[:-40], "inside row 6"),
        (format_table("", "{key},N,{values}"), "expected 1 column of words"),
        (format_table("6 3", "w{i} {values}", delimiter=" "), "3 dimensions, but its rows have 4"),
        (b"12 -7 3\n-5 100 4\n9 1 -2\n", "--words"),
        (np.linspace(-1, 1, 500).tobytes(), "GloVe tool.*vectors.txt"),
        (CSV.decode().encode("utf-16"), "--encoding utf-16"),
    ],
)
def test_ambiguous_or_damaged_table_is_rejected(tmp_path, content, message):
    with pytest.raises(firth.BadFile, match=message):
        import_bytes(tmp_path / "m", content)


def test_utf16_table_is_read_with_encoding(tmp_path):
    model = import_bytes(tmp_path / "m", CSV.decode().encode("utf-16"), encoding="utf-16")
    assert has_vectors(model, WORDS, VECTORS)
