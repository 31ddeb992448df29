import json

import pytest


@pytest.mark.parametrize(
    ("target", "body", "status", "code", "param"),
    [
        ("vector?word=qzxj", None, 404, "unknown_word", "word"),
        ("similarity?a=plum&b=%F0%9F%98%80", None, 404, "unknown_word", "b"),
        ("vector?word=plum&model=other", None, 404, "unknown_model", "model"),
        ("vector?word=plum&model=topics:9", None, 404, "unknown_model", "model"),
        ("vector?word=plum&model=../topics", None, 404, "unknown_model", "model"),
        ("vector?word=plum&topn=3", None, 422, "invalid_request", "topn"),
        ("vector?word=plum&word=peach", None, 422, "invalid_request", "word"),
        ("vector?word=caf%E9", None, 422, "invalid_request", None),
        ("vector?word=" + "x" * 1025, None, 422, "invalid_request", "word"),
        ("neighbors?word=plum&min_score=nan", None, 422, "invalid_request", "min_score"),
        ("neighbors?word=plum&k=1001", None, 422, "invalid_request", "k"),
        ("affect?word=plum", None, 404, "missing_part", None),
        ("models?x=1", None, 422, "invalid_request", "x"),
        ("nothing", None, 404, "not_found", None),
        ("embeddings", None, 405, "method_not_allowed", None),
        ("neighbors", '{"vector": [NaN]}', 422, "invalid_request", None),
        ("vector", "[1]", 422, "invalid_request", None),
        ("vector", '{"queries": [], "x": 1}', 422, "invalid_request", "x"),
        ("vector", {"queries": ["plum"] * 2049}, 413, "too_large", "queries"),
        (
            "neighbors",
            {"queries": ["plum"] * 2000, "candidates": ["plum"] * 99_000},
            413,
            "too_large",
            None,
        ),
        ("neighbors", {"queries": ["plum"] * 2000, "k": 1000}, 413, "too_large", None),
        ("vector", " " * 5_000_000, 413, "too_large", None),
        (
            "embeddings",
            {"model": "topics:1", "input": "plum", "dimensions": 8},
            422,
            "invalid_request",
            "dimensions",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_share_one_schema(server, target, body, status, code, param):
    content = json.dumps(body) if isinstance(body, dict) else body
    response = server.http.request("POST" if body else "GET", f"/v1/{target}", content=content)
    error = response.json()["error"]
    assert (response.status_code, error["code"], error["param"]) == (status, code, param)
    assert error.keys() - {"suggestions"} == {"code", "message", "type", "param"}


@pytest.mark.parametrize(
    ("path", "allowed"), [("/v1/vector", "GET, POST"), ("/v1/embeddings", "POST"), ("/docs", "GET")]
)
def test_method_not_allowed_lists_allowed_methods(server, path, allowed):
    response = server.http.put(path)
    assert (response.status_code, response.headers["allow"]) == (405, allowed)


def test_chunked_body_size_is_limited(server):
    assert (
        server.http.post("/v1/vector", content=(b" " * 65536 for _ in range(80))).status_code == 413
    )


def test_startup_error_is_one_line(server, topics_directory, tmp_path, cli):
    (tmp_path / "empty").touch()
    for arguments, message in [
        ([topics_directory, "--host", "0.0.0.0"], "FIRTH_API_KEYS"),
        ([topics_directory, "--api-keys-file", tmp_path / "empty"], "empty"),
        ([topics_directory, "--port", server.url.rpartition(":")[2]], "in use"),
        ([topics_directory, "--default-model", "other"], "default model"),
        ([tmp_path], "no model at"),
        ([f"{topics_directory}:7"], "no version 7"),
    ]:
        status, _, stderr = cli("serve", *arguments)
        assert (status, stderr.count("\n"), message in stderr) == (1, 1, True), stderr
