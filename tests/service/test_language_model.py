import firth
from tests.helpers import run_server


def test_http_and_cli_match_local_model(topics_copy, lm_corpus, tmp_path, cli):
    assert cli("add", "lm", topics_copy, lm_corpus, "--order", 3)[0] == 0
    model = firth.load(topics_copy)
    with run_server(tmp_path, topics_copy) as server, firth.Client(server.url) as client:
        assert client.next_word("plum", k=3) == model.next_word("plum", k=3)
        assert client.perplexity("plum zebra") == model.perplexity("plum zebra")
        assert server.get("next-word", text="plum").json()["results"][0]["word"] == "cherry"
        missing = server.get("perplexity", text="plum", model="topics:1")
    assert (missing.status_code, "firth add lm" in missing.text) == (404, True)
    assert cli("next-word", topics_copy, "plum", "-k", 1)[1].split()[0] == "cherry"
    assert cli("perplexity", topics_copy, "plum cherry")[1].startswith("perplexity")
    assert "--epochs" in cli("add", "lm", topics_copy, lm_corpus, "--epochs", 3)[2]
