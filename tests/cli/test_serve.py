from firth_cli.commands.serve import EXAMPLE_REQUESTS
from tests.helpers import TOPICS, run_firth, run_server


def test_demo_trains_once_and_serves(tmp_path):
    for _ in range(2):
        with run_server(tmp_path, command="demo", FIRTH_CACHE=str(tmp_path)) as server:
            response = server.get("neighbors", word="smallest").json()
            for request in EXAMPLE_REQUESTS:
                assert server.http.get(f"/v1/{request}").status_code == 200, request
        assert response["model"] == "demo:1"
        assert "largest" in [result["word"] for result in response["results"]]


def test_train_then_serve_answers_queries(corpus, tmp_path):
    assert run_firth("train", corpus, "-o", tmp_path / "wiki").stdout.startswith(b"wiki:1")
    with run_server(tmp_path, tmp_path / "wiki") as server:
        response = server.get("analogy", a="Plum", b="peach", c="violinn", k=1).json()
    assert response["inputs"][0] == {"text": "Plum", "word": "plum", "source": "vocabulary"}
    assert response["inputs"][2]["source"] == "subwords"
    assert response["results"][0]["word"] in TOPICS[2]
    assert server.process.returncode == 0
