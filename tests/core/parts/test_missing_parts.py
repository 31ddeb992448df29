import pytest

import firth
from firth.loaded_model import open_model
from firth.parts.registry import PARTS
from firth.queries import QUERIES
from tests.helpers import create_model


@pytest.mark.parametrize(
    ("route", "command"),
    [("affect", "firth add affect MODEL FILE"), ("relations", "firth add wordnet")],
)
def test_missing_part_error_names_command(topics_directory, route, command):
    with pytest.raises(firth.MissingPart, match=command):
        getattr(firth.load(topics_directory), route)("plum")


@pytest.mark.parametrize("name", QUERIES)
def test_query_declares_exactly_the_part_that_it_requires(tmp_path, name):
    query_class = QUERIES[name]
    create_model(tmp_path / "m", ["a", "b"], [[1, 0], [0, 1]])
    query = query_class.parse(query_class.example)
    (outcome,) = query_class.execute_batch(open_model(tmp_path / "m"), [query])
    assert isinstance(outcome, firth.MissingPart) == (query_class.required_part in PARTS.values())
    if query_class.required_part:
        assert query_class.required_part.command in outcome.message
