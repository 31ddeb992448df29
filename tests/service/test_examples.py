"""The OpenAPI schema's examples, which come from the served models."""

import httpx
import pytest

import firth_trainer
from firth.loaded_model import open_model
from firth.queries import QUERIES
from firth_service.routes.examples import EXAMPLE_TEXTS, ExampleBuilder
from tests.helpers import create_model, generate_vectors, run_server

WORDS = ["apricot", *(f"wort{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")]


@pytest.fixture(scope="module")
def models_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    create_model(directory / "models/plain", WORDS, generate_vectors(len(WORDS), 8))
    create_model(directory / "models/rated", WORDS[1:], generate_vectors(len(WORDS) - 1, 8))
    ratings = "".join(f"{word} {i} {i % 5} {i % 3}\n" for i, word in enumerate(WORDS))
    (directory / "ratings").write_text(ratings)
    firth_trainer.add_affect(directory / "models/rated", directory / "ratings")
    return directory / "models"


def send_example(client, method, path, operation):
    if method == "post":
        (example,) = operation["requestBody"]["content"]["application/json"]["examples"].values()
        return client.post(path, json=example["value"])
    values = {p["name"]: p["example"] for p in operation.get("parameters", ()) if "example" in p}
    return client.get(path.format(**values), params={} if "{" in path else values)


def test_every_example_succeeds_with_two_models(models_directory, tmp_path):
    with run_server(tmp_path, models_directory, "--max-k", 10) as server:
        failures = {
            (path, response.json()["error"]["code"])
            for path, operations in server.http.get("/openapi.json").json()["paths"].items()
            for method, operation in operations.items()
            if not (response := send_example(server.http, method, path, operation)).is_success
        }
        paths = server.http.get("/v1/openapi.json?model=plain").json()["paths"]
    unavailable = [
        name
        for name, query in QUERIES.items()
        if query.required_part and query.required_part.name != "affect"
    ]
    assert failures == {(f"/v1/{name}", "missing_part") for name in unavailable}
    assert paths["/v1/neighbors"]["get"]["parameters"][0]["example"] == "apricot"
    assert paths["/v1/affect"]["get"]["x-required-part"]["name"] == "affect"


def test_examples_reveal_nothing_without_key_and_no_blocked_word(models_directory, tmp_path, cli):
    (tmp_path / "blocked").write_text("wortc\nwortd\n")
    assert cli("add", "blocklist", models_directory / "rated", tmp_path / "blocked")[0] == 0
    with run_server(tmp_path, models_directory / "rated", FIRTH_API_KEYS="sesame") as server:
        assert "wort" not in httpx.get(f"{server.url}/openapi.json", trust_env=False).text
        assert server.http.get("/v1/openapi.json").status_code == 401
        text = server.http.get("/v1/openapi.json", headers={"authorization": "Bearer sesame"}).text
    assert "worte" in text
    assert "wortc" not in text
    assert "wortd" not in text


def test_example_texts_have_no_blocked_word_or_phrase(tmp_path):
    words = sorted(set(" ".join(EXAMPLE_TEXTS).lower().replace(".", "").split()))
    create_model(tmp_path / "m", words, generate_vectors(len(words), 8))

    def build_texts(entry):
        (tmp_path / "blocked").write_text(entry)
        firth_trainer.add_blocklist(tmp_path / "m", tmp_path / "blocked")
        return ExampleBuilder(open_model(tmp_path / "m"), max_k=10).build_texts()

    texts = build_texts("apricot")
    assert "apricot" not in " ".join(texts)
    phrase = " ".join(texts[0].split()[:2])
    assert not any(phrase in text for text in build_texts(phrase))
