import ast
from pathlib import Path

import pytest

import firth
from firth.queries import QUERIES


@pytest.mark.parametrize("name", QUERIES)
def test_query_class_is_consistent_with_its_entry(name):
    query_class = QUERIES[name]
    assert query_class.name == name
    parameters = {*query_class.positional_parameters, query_class.limit_parameter} - {None}
    assert parameters <= query_class.model_fields.keys()


@pytest.mark.parametrize("package", ["api", "exporters", "queries"])
def test_layers_above_search_do_not_read_the_blocklist(package):
    paths = list((Path(firth.__file__).parent / package).rglob("*.py"))
    readers = [
        f"{path.name}:{node.lineno}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr == "blocklist"
    ]
    assert paths
    assert readers == []
