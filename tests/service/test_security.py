import json

from tests.helpers import run_server, wait_until


def test_logs_and_metrics_contain_no_query_text(server):
    response = server.http.get("/v1/vector?word=secretword", headers={"x-request-id": "abc-1"})
    last_id = server.http.get("/secretpath").headers["x-request-id"]
    assert response.headers["x-request-id"] == "abc-1"
    wait_until(lambda: last_id in json.dumps(server.read_log()))
    assert "secret" not in server.http.get("/metrics").text + json.dumps(server.read_log())
    (entry,) = (entry for entry in server.read_log() if entry.get("request_id") == "abc-1")
    assert (entry["route"], entry["status"], entry["model"]) == ("/v1/vector", 404, "topics:1")


def test_host_is_checked_and_cors_is_off_without_keys(server):
    assert server.http.get("/v1/models", headers={"host": "rebound.example"}).status_code == 400
    assert server.http.get("/healthz", headers={"host": "pod.example"}).status_code == 200
    response = server.http.get(
        "/v1/models", headers={"host": "localhost:1", "origin": "http://a.example"}
    )
    assert (response.status_code, "access-control-allow-origin" in response.headers) == (200, False)


def test_api_keys_protect_all_but_probes_and_pages(topics_directory, tmp_path):
    (tmp_path / "keys").write_bytes(b"\xef\xbb\xbf# team keys\r\nfrom-file\r\n\r\n")
    environment = {
        "FIRTH_API_KEYS": "one, two",
        "FIRTH_API_KEYS_FILE": str(tmp_path / "keys"),
        "FIRTH_PORT": "tcp://x",
    }
    with run_server(
        tmp_path, topics_directory, "--cors-origins", "http://a.example", **environment
    ) as server:
        for path in ("/v1/models", "/metrics", "/v1/vector?word=plum"):
            for header, status in [
                ("Bearer two", 200),
                ("bearer from-file", 200),
                ("Bearer tw", 401),
                ("Bearer", 401),
                ("Bearer team", 401),
                ("Basic one", 401),
            ]:
                assert (
                    server.http.get(path, headers={"authorization": header}).status_code == status
                )
        assert server.http.get("/docs").status_code == 200
        assert server.http.get("/openapi.json").json()["security"] == [{"key": []}]
        preflight_headers = {"origin": "http://a.example", "access-control-request-method": "POST"}
        assert server.http.options("/v1/vector", headers=preflight_headers).status_code == 200
