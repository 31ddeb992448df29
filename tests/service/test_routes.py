import base64
import json

import numpy as np
import pytest

import firth
from tests.support.queries import QUERIES


@pytest.mark.parametrize("route", QUERIES)
def test_get_post_batch_and_cli_agree(server, topics_directory, cli, route):
    query, arguments = QUERIES[route]
    response = server.get(route, **query).json()
    assert response["model"] == "topics:1"
    assert server.post(route, **query).json() == response
    assert json.loads(cli(route, topics_directory, *arguments, "--json")[1]) == response
    assert {
        "model": "topics:1",
        **server.post(route, queries=[query]).json()["answers"][0],
    } == response
    assert cli(route, topics_directory, *arguments)[1].strip()


def test_batch_shares_options_and_returns_per_item_errors(server, topics_directory):
    queries = [
        "plum",
        "😀",
        {"word": "plum", "encoding_format": "float"},
        7,
        {"word": "plum", "x": 1},
        "",
    ]
    answers = server.post("vector", queries=queries, encoding_format="base64").json()["answers"]
    expected = firth.load(topics_directory).vector("plum").tobytes()
    assert (
        base64.b64decode(answers[0]["vector"])
        == np.float32(answers[2]["vector"]).tobytes()
        == expected
    )
    codes = [answer.get("error", {}).get("code") for answer in answers]
    assert codes == [
        None,
        "unknown_word",
        None,
        "invalid_request",
        "invalid_request",
        "invalid_request",
    ]


def test_models_route_matches_info_command(server, topics_directory, cli):
    listing = server.get("models").json()
    assert listing == {
        "object": "list",
        "default": None,
        "data": [json.loads(cli("info", topics_directory, "--json")[1])],
    }
    assert (
        server.get("models/topics").json()
        == server.get("models/topics:1").json()
        == listing["data"][0]
    )


def test_openai_client_is_compatible(server, topics_directory):
    openai = pytest.importorskip("openai")
    client, texts = (
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="none"),
        ["A plum.", "cello sonata"],
    )
    for options in ({}, {"encoding_format": "float"}):
        response = client.embeddings.create(model="topics:1", input=texts, **options)
        np.testing.assert_allclose(
            [item.embedding for item in response.data], firth.load(topics_directory).embed(texts)
        )
    assert response.usage.total_tokens == 4
    assert [model.id for model in client.models.list()] == ["topics:1"]
    with pytest.raises(openai.UnprocessableEntityError, match="topics:1"):
        client.embeddings.create(model="topics", input="plum")
    with pytest.raises(openai.UnprocessableEntityError, match="check_embedding_ctx_length"):
        client.embeddings.create(model="topics:1", input=[[1, 2]])
