import json
import random
from collections import defaultdict

import pytest

import firth
from firth_trainer import train
from firth_trainer.readers import grouping
from tests.support.corpus_files import read_file_lines


def encode_rows(rows, header="invoice,sku,time"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


@pytest.mark.parametrize("order_by", [None, "time"])
def test_groups_match_reference_in_any_row_order_and_run_size(monkeypatch, order_by):
    rng = random.Random(0)
    rows = [(f"C{rng.randrange(150)}", rng.randrange(-9, 9), time) for time in range(600)]
    expected = defaultdict(list)
    for invoice, item, _ in rows:
        expected[invoice].append(str(item))
    lines = read_file_lines("t.csv", encode_rows(rows), group_by="invoice", order_by=order_by)
    if order_by:
        assert sorted(map(str.split, lines)) == sorted(expected.values())
    else:
        baskets = (sorted(set(items)) for items in expected.values())
        assert sorted(sorted(line.split()) for line in lines) == sorted(baskets)
    rng.shuffle(rows)
    monkeypatch.setattr(grouping, "RUN_ROWS", 170)
    assert (
        read_file_lines("t.csv", encode_rows(rows), group_by="invoice", order_by=order_by) == lines
    )


@pytest.mark.parametrize(
    "keys",
    [
        ["-1", "9.5", "10"],
        ["1700000000000000001", "1700000000000000002", "1700000000000000003"],
        ["2024-01-31T12:00+05:00", "2024-01-31T08:00Z", "2024-01-31 09:00:00 UTC"],
        ["2024/9/30", "2024/10/1 9:05", "2024/10/1 10:05"],
        ["31.01.2024 10:00", "1 Feb 2024", "Apr 1, 2024 9:00"],
        ["9:05", "10:05:01", "23:00"],
    ],
)
def test_order_keys_sort_by_value(keys):
    rows = [(1, item, f'"{key}"') for item, key in zip("abc", keys, strict=True)]
    content = encode_rows(reversed(rows))
    assert read_file_lines("t.csv", content, group_by="invoice", order_by="time") == ["a b c"]


def test_ambiguous_date_is_refused():
    content = encode_rows([(1, "a", "01/02/2024")])
    with pytest.raises(firth.BadFile, match=r"--order-by.*'01/02/2024'.*year first"):
        read_file_lines("t.csv", content, group_by="invoice", order_by="time")


def test_rows_with_missing_values_are_skipped(caplog):
    rows = [(1, "a", 1), ("", "b", 2), (1, "NA", 3), (1, "c", ""), (1, '"tea, green"', 5)]
    lines = read_file_lines("t.csv", encode_rows(rows), group_by="invoice", order_by="time")
    assert lines == ["a tea_green"]
    assert "skipped 3 records with a missing value" in caplog.text


def test_fields_are_selected_by_number_or_dotted_name():
    content = encode_rows([(7, "a", 2), (7, "b", 1)], header="")
    assert read_file_lines("t.csv", content, group_by="1", text_field="2", order_by="3") == ["b a"]
    records = [
        {"user": {"id": 7}, "t": 2, "seen": 3.0},
        {"user": {"id": 7}, "t": 1, "seen": [-3, 4]},
    ]
    content = json.dumps(records).encode()
    assert read_file_lines("t.json", content, group_by="user.id", order_by="t") == ["-3 4 3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": "order"}, "no field 'order'; pass --group-by with one of: 'invoice', 'sku'"),
        ({"order_by": "time"}, "--order-by requires --group-by"),
        ({"group_by": "invoice", "cluster": "local"}, "--cluster cannot be combined"),
    ],
)
def test_invalid_grouping_is_refused(tmp_path, options, message):
    (tmp_path / "t.csv").write_bytes(encode_rows([(1, 2, 3)]))
    with pytest.raises(firth.FirthError, match=message):
        train(tmp_path / "t.csv", tmp_path / "m", **options)


def test_integer_key_written_as_float_is_the_same_group():
    keys = ["1", "1.0", "1.10", "1.1", "v1.0", "v1"]
    content = encode_rows(zip(keys, "abcdef", range(6), strict=True))
    lines = read_file_lines("t.csv", content, group_by="invoice", order_by="time")
    assert sorted(lines) == ["a b", "c", "d", "e", "f"]
