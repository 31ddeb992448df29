import httpx
import pytest

import firth
from tests.helpers import run_server


@pytest.fixture
def server_url(topics_directory, tmp_path):
    with run_server(tmp_path, topics_directory, "--max-batch", 7, FIRTH_API_KEYS="key") as server:
        yield server.url


def test_client_raises_library_errors(server_url):
    with firth.Client(server_url, api_key="key") as client:
        with pytest.raises(firth.UnknownWord) as error:
            client.vector("plumm", oov="error")
        assert error.value.suggestions == ["plum"]
        assert client.embed_with_report(["plum"] * 20 + ["😀"]).unusable == [20]
    with firth.Client(server_url) as client, pytest.raises(firth.Unauthorized):
        client.vector("plum")
    with (
        firth.Client(server_url, "key", model="topics:5") as client,
        pytest.raises(firth.UnknownModel),
    ):
        client.vector("plum")


def create_mock_client(*responses, **options):
    responses, requests = list(responses), []

    def handle(request):
        requests.append(request)
        if isinstance(responses[0], Exception):
            raise responses.pop(0)
        return responses.pop(0)

    return firth.Client(
        "http://localhost", transport=httpx.MockTransport(handle), **options
    ), requests


def create_response(model="m:1"):
    return httpx.Response(
        200, json={"model": model, "answers": [{"inputs": [], "similarity": 0.5}]}
    )


def test_retries_honor_retry_after_until_limit(monkeypatch):
    monkeypatch.setattr("time.sleep", (delays := []).append)
    client, _ = create_mock_client(
        httpx.Response(429, headers={"retry-after": "7"}),
        httpx.ReadTimeout("slow"),
        create_response(),
    )
    assert client.similarity("a", "b") == 0.5
    assert 7 <= delays[0] <= 9 and delays[1] < 1  # noqa: PT018
    client, requests = create_mock_client(
        *[httpx.Response(502, text="<html>")] * 3, retries=2, timeout=4
    )
    with pytest.raises(firth.ServerError, match="502"):
        client.similarity("a", "b")
    assert [request.extensions["timeout"]["read"] for request in requests] == [4, 4, 4]


def test_split_batch_pins_one_version():
    client, requests = create_mock_client(
        create_response("m:3"), create_response("m:3"), batch_size=1
    )
    client.batch("similarity", [{"a": "a", "b": "b"}] * 2)
    assert b'"model":"m:3"' in requests[1].content


def test_embeddings_are_pinned_by_content_id():
    embedding = {"model": "m:3", "data": [{"embedding": "AACAPw=="}]}
    bodies = {"model": "m:3"}, {"id": "m:3", "content_id": "m@3f9c1a7e"}, embedding, embedding
    responses = (httpx.Response(200, json=body) for body in bodies)
    client, requests = create_mock_client(*responses, batch_size=1)
    assert client.embed(["a", "b"]).tolist() == [[1], [1]]
    assert all(b'"model":"m@3f9c1a7e"' in request.content for request in requests[2:])


def test_url_without_scheme_is_rejected():
    with pytest.raises(firth.InvalidRequest, match="http://"):
        firth.Client("localhost:8000")


def test_url_path_and_credentials_are_preserved():
    requests = []
    transport = httpx.MockTransport(lambda request: requests.append(request) or create_response())
    firth.Client("http://me:secret@localhost/firth/", transport=transport).similarity("a", "b")
    assert requests[0].url.path == "/firth/v1/similarity"
    assert requests[0].headers["authorization"] == "Basic bWU6c2VjcmV0"
