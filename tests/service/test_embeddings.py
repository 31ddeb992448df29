import numpy as np

import firth
from tests.helpers import generate_topic_lines, run_server
from tests.support.metrics import read_metric


def read_embeddings(response):
    data = response.json()["data"]
    assert [item["index"] for item in data] == list(range(len(data)))
    return np.array([item["embedding"] for item in data], np.float32)


def test_openai_limits_and_unknown_fields_are_accepted(server, topics_directory):
    texts = [" ".join([line] * 30) for line in generate_topic_lines(2048)]
    response = server.post("embeddings", model="topics:1", input=texts, drop_params=True)
    assert len(response.request.content) > 4 << 20
    assert response.json()["usage"]["total_tokens"] == 2048 * 300
    np.testing.assert_array_equal(
        read_embeddings(response), firth.load(topics_directory).embed(texts)
    )


def test_unusable_texts_are_embedded_and_reported(server, topics_directory, cli):
    texts = ["plum " * 200] * 500 + ["", "cello", "---", "qzxj"]
    response = server.post("embeddings", model="topics:1", input=texts)
    vectors, unusable = firth.load(topics_directory).embed_with_report(texts)
    assert unusable == [500, 502, 503]
    assert [item["index"] for item in response.json()["data"] if "unusable" in item] == unusable
    np.testing.assert_array_equal(read_embeddings(response), vectors)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    with firth.Client(server.url, model="topics:1", batch_size=200) as client:
        assert client.embed_with_report(texts).unusable == unusable
    status, output, errors = cli("embed", topics_directory, "plum", "qzxj")
    assert (status, len(output.splitlines())) == (0, 2)
    assert "no usable token in 1 of 2 texts (2)" in errors


def test_words_are_counted_by_source(server):
    def read_counts():
        sources = ("vocabulary", "subwords", "unknown")
        return np.array([read_metric(server, "firth_words_total", source=s) for s in sources])

    previous_counts = read_counts()
    server.post("embeddings", model="topics:1", input=["Plum plum plums qzxj", "cello qzxj"])
    assert (read_counts() - previous_counts).tolist() == [3, 1, 2]


def test_encoder_accepts_more_than_max_work(encoder_model, encoder_directory, tmp_path):
    texts = [" ".join([line] * 8) for line in generate_topic_lines(10)]
    with run_server(tmp_path, encoder_directory, "--max-work", 1000) as server:
        response = server.post("embeddings", model="mini:1", input=texts)
    np.testing.assert_allclose(read_embeddings(response), encoder_model.embed(texts), atol=1e-5)
