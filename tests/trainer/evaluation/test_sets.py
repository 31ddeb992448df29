import pytest

import firth
from firth_trainer import evaluate
from firth_trainer.evaluation.sets import read_set
from tests.helpers import get_data_path
from tests.support.evaluation_sets import PAIRS, format_pairs


def format_decimal_comma(rating):
    return str(rating).replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        format_pairs(" "),
        format_pairs(",", "\r\n"),
        format_pairs(", "),
        "\ufeffWord 1;Word 2;Human (mean)\r" + format_pairs(";", "\r", format_decimal_comma),
        format_pairs(",", number=lambda rating: f'"{format_decimal_comma(rating)}"'),
        format_pairs(" ", number=format_decimal_comma),
        "# a comment\nMy ratings\n\nword1\tword2\tscore\n"
        + format_pairs("\t", "\t\t\n")
        + "\t\t\n",
        "word1\tword2\tPOS\tSimLex999\tconc\n"
        + format_pairs("\t", number=lambda rating: f"N\t{rating}\t2"),
        ",a,b,score\n"
        + "".join(f"{i},{line}\n" for i, line in enumerate(format_pairs(",").split())),
        "".join(f"{rating},{a},{b}\n" for a, b, rating in PAIRS),
        "a,b,score,note\n" + format_pairs(",", ',"two\nlines"\n'),
    ],
    ids=range(11),
)
def test_pair_file_variants_are_parsed(tmp_path, text):
    (tmp_path / "set").write_bytes(text.encode())
    actual = read_set(tmp_path / "set")
    assert [
        (*pair, rating) for pair, rating in zip(actual.pairs, actual.ratings, strict=True)
    ] == PAIRS


def test_spreadsheet_analogies_are_parsed(tmp_path):
    (tmp_path / "set").write_text("a;b;c;d\n: cities;;;\nNew York;USA;Paris;France\nc#;x;c++;y\n")
    actual = read_set(tmp_path / "set")
    assert actual.questions == [["New York", "USA", "Paris", "France"], ["c#", "x", "c++", "y"]]
    assert actual.sections == ["cities"] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "neither"),
        ("a b 1\nc d x\ne f 2\n", "line 2"),
        ("a b c d\ne f g h\ni j k\n", "line 3"),
        ("a 1 b\nc 2 d\n", "line 2: expected 2 words and a rating"),
        ("a b 1 2\n", "`score`"),
        ("a,b,score\na,b,about 7\nc,d,1\ne,f,2\ng,h,3\n", "line 2"),
        (": cities\na b c\ne f g h\n", "line 2"),
    ],
)
def test_ambiguous_set_is_rejected(tmp_path, text, message):
    (tmp_path / "set").write_text(text)
    with pytest.raises(firth.BadFile, match=message):
        read_set(tmp_path / "set")


@pytest.mark.parametrize("header", ["", "word1,word2,score\n"])
@pytest.mark.parametrize("row", ["a,b,n/a", "a,b,", "a,b,NaN", "a,b,#N/A", "a,,3"])
def test_pair_with_missing_value_is_skipped_and_counted(tmp_path, caplog, header, row):
    (tmp_path / "set").write_text(
        f"{header}{row}\nnull,none,1\ne,f,2\n{row}\ng,h,3\ni,j,4\nk,l,5\n"
    )
    actual = read_set(tmp_path / "set")
    assert (actual.pairs[0], actual.ratings) == (("null", "none"), [1, 2, 3, 4, 5])
    assert "skipped 2 rows with a missing value" in caplog.text


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("en/questions-words.txt", 19544),
        ("en/EN-MEN-TR-3k.txt", 3000),
        ("de/simlex-german.txt", 999),
    ],
)
def test_published_sets_have_expected_size(evaluation_directory, name, size):
    assert evaluate(evaluation_directory / "m", get_data_path(f"eval/{name}"))[0].total == size
