import firth
from tests.helpers import run_server
from tests.support.encoder import LOAN_CONTEXT


def test_contextual_queries_match_local_model(
    encoder_model, encoder_directory, topics_directory, tmp_path
):
    with (
        run_server(tmp_path, encoder_directory, topics_directory) as server,
        firth.Client(server.url, model="mini") as client,
    ):
        assert client.neighbors("bank", context=LOAN_CONTEXT) == encoder_model.neighbors(
            "bank", context=LOAN_CONTEXT
        )
        assert client.analogy("river", "shore", "loan") == encoder_model.analogy(
            "river", "shore", "loan"
        )
        oversized_response = server.post(
            "vector", model="mini", queries=["bank"] * 2000, context=LOAN_CONTEXT
        )
        static_response = server.get("vector", model="topics", word="plum", context="a plum")
    assert oversized_response.status_code == 413
    assert static_response.json()["error"]["code"] == "missing_part"
