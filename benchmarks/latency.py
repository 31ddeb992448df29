"""Measure light requests on one worker and one core, while four clients send heavy requests."""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import FIRTH_COMMAND, open_workspace, print_table
from benchmarks.load import Server, start_server, wait_for_load
from benchmarks.serving import TrafficGenerator, build_paths
from benchmarks.soak import prepare_model

HEAVY_CLIENT_COUNT = 4


def build_heavy_loads(traffic: TrafficGenerator, model_name: str) -> dict[str, list[str]]:
    words = [query["word"] for query in traffic.sample_queries("vector", 300_000, zipf=True)]
    texts = [" ".join(words[start : start + 146]) for start in range(0, 2048 * 146, 146)]
    exact_queries = [{"word": word, "exact": "true"} for word in words[-1000:]]

    def encode_post(route: str, **fields: object) -> list[str]:
        return [f"/v1/{route}\t{json.dumps(fields)}"]

    return {
        "Projections of 500 points": ["/v1/projection?word=apricot&k=499"],
        "Exact searches": build_paths("neighbors", exact_queries),
        "Batches of 1,000 searches": traffic.sample_batches("neighbors", 5),
        "Batches of 1,000 vectors": traffic.sample_batches("vector", 5),
        "Embeddings of 2,048 texts": encode_post("embeddings", model=model_name, input=texts),
        "Embeddings of one 1 MB text": encode_post(
            "embeddings", model=model_name, input=" ".join(words)[:1_000_000]
        ),
    }


def measure_latencies(server: Server, traffic: TrafficGenerator, seconds: int) -> Iterator[list]:
    model_name = server.http.get("/v1/models").json()["data"][0]["id"]
    text = {"model": model_name, "input": "small stone fruit"}
    searches = iter(build_paths("neighbors", traffic.sample_queries("neighbors")))
    light_requests = [
        lambda: server.http.get("/readyz"),
        lambda: server.http.post("/v1/embeddings", json=text),
        lambda: server.http.get(next(searches)),
    ]
    for name, requests in build_heavy_loads(traffic, model_name).items():
        wrk, milliseconds = server.start_load(requests, seconds, HEAVY_CLIENT_COUNT), []
        while wrk.poll() is None:
            responses = [send().raise_for_status() for send in light_requests]
            milliseconds.append([1000 * r.elapsed.total_seconds() for r in responses])
            time.sleep(0.005)
        assert not wait_for_load(wrk).failures, f"{name}: a heavy request failed"
        yield [name, *np.percentile(milliseconds, 99, axis=0).tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="of load for each row")
    parser.add_argument("--model", type=Path, help="an existing import of the web vectors")
    arguments = parser.parse_args()
    with open_workspace() as directory:
        traffic = TrafficGenerator(prepare_model(arguments.model, directory / "web"))
        with start_server(
            [*FIRTH_COMMAND, "serve", directory / "web", "--port"], directory
        ) as server:
            print_table(
                "p99 of light requests, ms",
                ["Heavy load", "`/readyz`", "Three-word embedding", "Indexed search"],
                measure_latencies(server, traffic, arguments.seconds),
            )


if __name__ == "__main__":
    main()
