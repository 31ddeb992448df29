import subprocess
import sys

import pytest

from tests.support.queries import QUERIES


def test_schemathesis_finds_no_failure(server, tmp_path):
    pytest.importorskip("schemathesis")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        sys.executable,
        "-c",
        "from schemathesis.cli import schemathesis; schemathesis()",
        "run",
    ]
    options = [
        "--checks",
        checks,
        "--seed",
        "1",
        "--max-examples",
        "10",
        "--phases",
        "examples,fuzzing",
    ]
    completed = subprocess.run(
        [*command, f"{server.url}/openapi.json", *options],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert completed.returncode == 0, completed.stdout[-4000:]


@pytest.mark.parametrize("route", QUERIES)
def test_successful_responses_match_schema(server, route):
    schemathesis = pytest.importorskip("schemathesis")
    schema, query = schemathesis.openapi.from_url(f"{server.url}/openapi.json"), QUERIES[route][0]
    for path, body in [(route, query), (f"{route}/batch", {"queries": [query, 7]})]:
        assert schema[f"/v1/{path}"]["POST"].is_valid_response(server.post(path, **body))
