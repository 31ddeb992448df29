import bz2
import gzip
import json
import logging

import pytest

import firth
from firth_trainer import train
from firth_trainer.readers import decoding, markup
from firth_trainer.readers.corpus import read_documents, read_texts
from firth_trainer.runtime.progress import ignore_progress
from firth_trainer.settings import ReadingSettings
from tests.helpers import are_models_identical
from tests.support.corpus_files import (
    LINES,
    OPTIONS,
    create_source,
    create_zip,
    encode_parquet,
    read_file_lines,
    train_on_file,
)

SENTENCES = [
    "The harbour town keeps a small fleet",
    "Boats leave the café before dawn",
    "A narrow road climbs to the mill",
]


def encode_texts(texts=SENTENCES, **options):
    return encode_parquet({"type": ["bug"] * len(texts), "text": texts}, **options)


def repeat_template(template):
    return "".join(template.format(i + 1, text) for i, text in enumerate(SENTENCES))


def format_tagged(template):
    return "".join(
        "".join(template.format(i + 1, word) for i, word in enumerate(text.split())) + "\n"
        for text in SENTENCES
    )


RECORDS = [{"id": i, "text": text} for i, text in enumerate(SENTENCES)]
TEXT_FILES = {
    "page.html": '<!DOCTYPE html>\n<html><head><style>p{top:12px}</style><script>a="<p>b"</script>'
    + "</head><body><!-- <p>old --><p hidden>secret</p>\n"
    + repeat_template('<div title="a > <p>b"><p>{1}&nbsp;</p></div>').replace("é", "&eacute;"),
    "wrapped.htm": repeat_template("<li>{1}").replace(" ", "\n").replace("ar", "<b>ar</b>"),
    "table": "<html><table>" + repeat_template("<tr><td>{1}").replace(" ", "<td>"),
    "wiki_00": repeat_template('<doc id="{0}" url="u" title="a > b">\n\n{1}\n</doc>\n'),
    "film.srt": repeat_template("{0}\n00:00:0{0},500 --> 00:00:09,900\n{{\\an8}}<i>{1}</i>\n\n"),
    "srt.txt": repeat_template("{0}\n00:00:0{0},500 --> 00:00:09,900\n{1}\n").replace("e ", "e\n"),
    "film.vtt": "WEBVTT\n\nNOTE a note\n\nSTYLE\n::cue {top: 0}\n\n"
    + repeat_template("cue-{0}\n00:0{0}.500 --> 00:09.900 line:0\n<v Ann>{1}\n\n"),
    "captions.vtt": "WEBVTT\n\n"
    + repeat_template(
        "00:01.000 --> 00:02.000\n \n<00:01.500><c>{1}</c>\n\n00:02.000 --> 00:03.000\n{1}\n\n"
    ),
    "film.ass": "[Script Info]\nTitle: x\n\n[Events]\n"
    + repeat_template("Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{{\\i1}}{1}\\N\n"),
    "ner.conll": "-DOCSTART- -X- -X- O\n\n" + format_tagged("{1} NN I-NP O\n"),
    "ner.tsv": format_tagged("{1}\tB-LOC\n"),
    "pos.txt": format_tagged("{1} NN\n"),
    "treebank.conllu": "# sent_id = 1\n"
    + format_tagged("{0}\t{1}\tx\tNOUN\tNN\t_\t0\tobj\t_\t_\n"),
    "treebank.txt": format_tagged("{0}\t{1}\tx\tNOUN\tNN\t_\t0\tobj\t_\t_\n"),
    "nan.jsonl": repeat_template('{{"text": "{1}", "score": NaN}}\n') + '{"text": NaN}\n',
    "emoji.jsonl": repeat_template('{{"text": "{1}\\ud83d"}}\n'),
    "array.json": json.dumps(RECORDS),
    "indented.txt": json.dumps(RECORDS, indent=2),
    "strings.json": json.dumps(SENTENCES),
    "concatenated.json": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "joined.jsonl": "".join(map(json.dumps, RECORDS)),
    "tokens.jsonl": "\n".join(json.dumps({"id": 1, "tokens": text.split()}) for text in SENTENCES),
}
BINARY_FILES = {
    "train.parquet": encode_texts(max_row_group_size=2),
    "part-0000": encode_texts([None, *SENTENCES], compression="snappy"),
    "t.parquet.gz": gzip.compress(encode_texts()),
}


@pytest.mark.parametrize("name", TEXT_FILES)
@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_text_format_gives_its_sentences(name, newline, encoding):
    content = TEXT_FILES[name].replace("\n", newline).encode(encoding)
    assert read_file_lines(name, content, encoding=encoding) == SENTENCES


@pytest.mark.parametrize("name", BINARY_FILES)
def test_parquet_gives_its_text_column(name):
    assert read_file_lines(name, BINARY_FILES[name]) == SENTENCES


def test_parquet_gives_same_model_as_plain_text(clean_model, tmp_path):
    model = train_on_file(tmp_path, "t.parquet", encode_texts(LINES, max_row_group_size=7))
    assert are_models_identical(model, clean_model)


@pytest.mark.parametrize("name", ["page.html", "table", "array.json", "concatenated.json"])
def test_block_boundaries_do_not_change_text(name, monkeypatch):
    for size in range(9, 60):
        monkeypatch.setattr(decoding, "BLOCK_BYTES", size)
        monkeypatch.setattr(markup, "FRAGMENT_LENGTH", size)
        assert read_file_lines(name, TEXT_FILES[name].encode()) == SENTENCES


def test_dotted_field_reads_each_object_of_a_list():
    content = json.dumps({"data": RECORDS}, indent=1).encode()
    assert read_file_lines("t.json", content, text_field="data.text") == SENTENCES


@pytest.mark.parametrize(
    "text",
    [
        "<s> the cat </s>\n",
        "see A\nplan B\nvitamin C\n",
        "1\n2\n3\n",
        "bowel syndrome,\nheartburn,\n",
        "Hello, world\nGoodbye, world\n",
        "PAR1 is a gene\n",
        "a --> b\n",
    ],
)
def test_plain_text_is_not_mistaken_for_a_format(text):
    assert read_file_lines("t.txt", text.encode()) == text.splitlines()


UNSUPPORTED_FILES = {
    "dump.xml.bz2": (bz2.compress(b"<mediawiki>\n<page>"), "MediaWiki dump.*WikiExtractor"),
    "posts": (b'<?xml version="1.0"?><posts>', "is XML"),
    "paper": (b"%PDF-1.7\n", "PDF"),
    "report.docx": (create_zip({"word/document.xml": "a"}), "Word"),
    "tickets.xlsx": (create_zip({"xl/workbook.xml": "a"}), "Excel.*CSV"),
    "old.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "Office"),
    "letter.txt": (b"{\\rtf1\\ansi a b}", "RTF"),
    "t.db": (b"SQLite format 3\0", "SQLite"),
    "cut.parquet": (encode_texts()[:-20], "corrupt or truncated"),
    "cut.json": (json.dumps(RECORDS).encode()[:-1], "cut short"),
    "deep.jsonl": (b'{"text": "a", "b": ' + b"[" * 2000 + b"]" * 2000 + b"}", "nested more than"),
    "deep.json": (b'[{"text": ' + b"[" * 1_000_000, "nested more than"),
}


@pytest.mark.parametrize("name", UNSUPPORTED_FILES)
def test_unsupported_file_is_refused_by_name(name):
    content, message = UNSUPPORTED_FILES[name]
    with pytest.raises(firth.BadFile, match=message):
        read_file_lines(name, content)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("t.jsonl", '{"text": "a b"}\n{"text": "stopped he\n{"text": "c d"}', "2: .* cut short"),
        ("t.csv", "id,text\n1,a b\n2,well, then\n3,c d\n", "3: expected 2 fields"),
        ("t.csv", 'id,text\n1,a b\n2,"well\n3,c d\n', "3: a quoted field"),
    ],
)
def test_bad_record_is_refused_or_skipped(name, content, problem, caplog):
    with pytest.raises(firth.BadFile, match=f"line {problem}.*--skip-bad-records"):
        read_file_lines(name, content.encode())
    assert read_file_lines(name, content.encode(), skip_bad_records=True) == ["a b", "c d"]
    assert "skipped 1 malformed record;" in caplog.text


def test_missing_texts_are_skipped_and_counted(caplog):
    texts = ["a b", None, float("nan"), ["new york", None, 3], b"c", "d\ud83d"]
    assert list(read_texts(texts)) == ["a b\n", "new_york 3\n", "c\n", "d\n"]
    assert "skipped 2 records with a missing value" in caplog.text


def test_documents_are_records_short_files_or_lines():
    def list_documents(*files):
        sources = [create_source(name, text.encode()) for name, text in files]
        return list(read_documents(sources, ReadingSettings(), ignore_progress))

    assert list_documents(("t.csv", 'id,text\n1,"a\nb"\n2,c\n')) == ["a\nb", "c"]
    assert list_documents(("1.txt", "a\nb\n"), ("2.txt", "c")) == ["a\nb", "c"]
    assert list_documents(("1.txt", "a\n\nb\n")) == ["a", "b"]


def test_run_logs_field_counts_and_commonest_words(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    train_on_file(tmp_path, "t.csv", b"id,body\n1,b a b\n2,\n3,c b a\n")
    assert "read 2 records in 1 file: table, field 'body'" in caplog.text
    assert "skipped 1 record with a missing value" in caplog.text
    assert "commonest words: 'b', 'a', 'c'" in caplog.text


def test_corpus_of_single_words_is_refused(tmp_path):
    texts = [*" ".join(SENTENCES).split() * 5, "and/or", "a road"]
    with pytest.raises(firth.TrainingFailed, match=r"almost no two words share a line.*--group-by"):
        train(texts=texts, output=tmp_path / "m", **OPTIONS)
