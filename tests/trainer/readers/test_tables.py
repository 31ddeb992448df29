import pytest

from firth_trainer.readers.tables import HEADER_SEARCH_ROWS, Row, find_header


def find_word_and_count(lines):
    rows = [Row(number, line.split(",")) for number, line in enumerate(lines, 1)]
    return find_header(rows, lambda row: row.find_columns(["words?", "count"]), min_columns=2)


def test_header_is_found_below_titles_in_any_case_and_column_order():
    header = find_word_and_count(["Words", "note,COUNT,Word,word", "x,7,plum,y"])
    assert header == (1, [2, 1], [Row(3, ["x", "7", "plum", "y"])])


@pytest.mark.parametrize(
    "lines",
    [[], ["plum,7"], ["password,counter"], ["plum,7"] * HEADER_SEARCH_ROWS + ["word,count"]],
    ids=["empty", "data", "substring", "past-limit"],
)
def test_all_rows_are_body_without_header(lines):
    header = find_word_and_count(lines)
    assert (header.row_index, header.columns, len(header.body)) == (0, [], len(lines))
