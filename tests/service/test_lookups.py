import pytest

from tests.helpers import wait_until
from tests.support.metrics import read_metric


@pytest.mark.parametrize(
    "target",
    [
        "vector?word=plum",
        "vector?model=topics:1&word=%70lum",
        "vector?word=Plum",
        "vector?word=plum&normalize=true",
        "vector?word=plum&word=plum",
        "vector?a=plum",
        "vector?word=",
        "similarity?b=plum&a=cello",
        "similarity?a=plum&b=qzxj",
        "similarity?a=plum&word=plum",
        "neighbors?word=plum",
        "neighbors?word=Plum",
        "neighbors?k=3&word=plum",
        "neighbors?word=plum&k=0",
        "neighbors?word=plum&k=%C2%B2",
        "neighbors?word=plum&max_rank=5",
    ],
)
def test_shortcut_matches_application(server, target):
    headers = {"x-request-id": "same"}
    # The shortcut declines a request with an Origin.
    expected = server.http.get(f"/v1/{target}", headers={**headers, "origin": "http://localhost"})
    actual = server.http.get(f"/v1/{target}", headers=headers)  # A search is now cached.
    assert (actual.status_code, actual.content) == (expected.status_code, expected.content)
    assert {**actual.headers, "date": ""} == {**expected.headers, "date": ""}


def test_shortcut_checks_host_counts_and_logs(server):
    def read_counts():
        return [
            read_metric(server, "firth_words_total", source="vocabulary"),
            read_metric(server, "firth_requests_total", route="/v1/similarity", status="200"),
            read_metric(server, "firth_request_seconds_bucket", route="/v1/similarity", le="+Inf"),
        ]

    target, (words, requests, latencies) = "/v1/similarity?a=plum&b=peach", read_counts()
    request_id = server.http.get(target).headers["x-request-id"]
    assert server.http.get(target, headers={"host": "rebound.example"}).status_code == 400
    assert read_counts() == [words + 2, requests + 1, latencies + 1]
    (entry,) = wait_until(lambda: [e for e in server.read_log() if request_id in e.values()])
    assert (entry["route"], entry["status"], entry["model"]) == ("/v1/similarity", 200, "topics:1")
