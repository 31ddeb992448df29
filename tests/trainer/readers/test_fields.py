import pytest

import firth
from tests.support.corpus_files import read_file_lines

TEXTS = [
    "The town keeps a small fleet",
    "Boats leave before dawn today",
    "The market sells fresh fish",
]


def encode_table(header, template, middle=("bug", "comment", "Review")):
    rows = (template.format(i + 1, middle[i], text) for i, text in enumerate(TEXTS))
    return "\n".join([*filter(None, [header]), *rows]).encode()


@pytest.mark.parametrize(
    ("header", "template", "field"),
    [
        ("id,type,description", "{},{},{}", None),
        ("id,type,description", "{},{},{}", "3"),
        ("key,kind,notes", "{},{},{}", "3"),
        ("key,type,description", "T-{},{},{}", None),
        ("review,type,tweet", "{},{},{}", None),
        ("id;type;Review Text", "{};{};{}", None),
        ("id,type,What did you think of the town?", "{},{},{}", "What did you think of the town?"),
        ("Tickets,,\nExported,2024-01-31,\n,,\nid,type,body", "{},{},{}", None),
        ("Tickets, all teams\nid,text", "{0},{2}", None),
        ("Review\nid,text", "{0},{2}", None),
        (",text", "{0},{2}", None),
        (",0", "{0},{2}", "0"),
        ("text", "{2}", None),
        ("", "{2}", None),
        ("", '"{}","{}","{}"', "3"),
        ("", "{}\t{}\t{}", "3"),
        ("", "{1}|{2}", "2"),
    ],
)
def test_text_column_is_read_from_every_data_row(header, template, field):
    assert read_file_lines("t.csv", encode_table(header, template), text_field=field) == TEXTS


@pytest.mark.parametrize("template", ["{},{},{}", "T-{},{},{}"])
@pytest.mark.parametrize("titles", [("Nice", "Review", "Far"), ("Review", "Nice", "Far")])
def test_data_row_is_never_the_header(template, titles):
    content = encode_table("", template, titles)
    with pytest.raises(firth.BadFile, match=r"--text-field with one of: 1 \(.*3 \('The town"):
        read_file_lines("t.csv", content)
    assert read_file_lines("t.csv", content, text_field="3") == TEXTS


@pytest.mark.parametrize("header", ["id,comment,notes", "id,type,notes"])
def test_column_of_labels_is_not_chosen_over_prose(header):
    with pytest.raises(firth.BadFile, match=r"no unambiguous text field.*'notes'"):
        read_file_lines("t.csv", encode_table(header, "{},{},{}"))


def test_unknown_column_number_is_refused():
    with pytest.raises(firth.BadFile, match="no field '4'"):
        read_file_lines("t.csv", encode_table("", "{},{},{}"), text_field="4")


def test_missing_values_are_skipped_and_counted(caplog):
    content = b"id,text\n1,\n2,NA\n3,none of it\n4,#N/A\n5\n"
    assert read_file_lines("t.csv", content) == ["none of it"]
    assert "skipped 4 records with a missing value" in caplog.text


def test_rows_of_different_lengths_are_baskets():
    content = b"whole milk,rye bread,,\nsoda,,,\nwhole milk,soda,eggs,tea\n"
    expected = ["whole_milk rye_bread", "soda", "whole_milk soda eggs tea"]
    assert read_file_lines("groceries.csv", content) == expected
