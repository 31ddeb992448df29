import pytest

from firth.text.blocklist import Blocklist


@pytest.mark.parametrize(
    ("entry", "key", "expected"),
    [
        ("one two three four five", "One_Two_Three_Four_Five", True),
        ("one two three four five", "zero_one_two_three_four_five's", True),
        ("one two three four five", "one_two_three_four", False),
        ("北京大学", "北京_大学", True),
        ("北京大学", "在_北京_大学_学习", True),
        ("卡拉ok", "卡拉_ok", True),
        ("北京大学", "北京_大楼", False),
        ("therapist", "the_rapist", False),
    ],
)
def test_entry_blocks_the_joined_phrases_that_contain_it(entry, key, expected):
    assert Blocklist([entry]).matches_key(key) is expected
