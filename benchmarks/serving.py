"""Load-test one worker on one core: Firth, FastAPI with gensim, and FastAPI with HNSW."""

import argparse
import json
import shutil
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

import firth
import firth_trainer
from benchmarks.harness import (
    FIRTH_COMMAND,
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.load import Server, start_server

ROUTE_PARAMETERS = {"neighbors": ["word"], "analogy": "abc", "vector": ["word"], "similarity": "ab"}
REQUEST_COUNT, RECALL_QUERIES, BATCH_SIZE = 150_000, 500, 1000
PEERS = ["gensim", "HNSW"]


class TrafficGenerator:
    def __init__(self, model: firth.Model) -> None:
        self.model, self.random = model, np.random.default_rng(0)
        self.words = np.array([entry.word for entry in model.words(limit=len(model))], object)

    def sample_queries(
        self, route: str, count: int = REQUEST_COUNT, zipf: bool = False
    ) -> list[dict[str, str]]:
        draws = self.random.random((count, len(ROUTE_PARAMETERS[route])))
        ranks = len(self.words) ** draws - 1 if zipf else draws * len(self.words)
        return [
            dict(zip(ROUTE_PARAMETERS[route], row, strict=True))
            for row in self.words[ranks.astype(int)]
        ]

    def sample_unknown_words(self) -> list[dict[str, str]]:
        """Return queries for unknown words, made by adding a suffix, that n-grams can answer."""
        words = [query["word"] + "ish" for query in self.sample_queries("vector")]
        vectors = self.model.batch(
            "vector", words := [word for word in words if word not in self.model]
        )
        return [
            {"word": w}
            for w, vector in zip(words, vectors, strict=True)
            if isinstance(vector, np.ndarray)
        ]

    def sample_batches(self, route: str, count: int, **options: object) -> list[str]:
        words = (
            [query["word"] for query in self.sample_queries(route, BATCH_SIZE)]
            for _ in range(count)
        )
        return [f"/v1/{route}\t{json.dumps({'queries': batch, **options})}" for batch in words]


def build_paths(route: str, queries: list[dict[str, str]]) -> list[str]:
    return [f"/v1/{route}?{urlencode(query)}" for query in queries]


def measure_recall(
    server: Server, model: firth.Model, route: str, queries: list[dict[str, str]]
) -> float:
    hits = 0
    for query, expected in zip(queries, model.batch(route, queries, exact=True), strict=True):
        results = server.http.get(f"/v1/{route}", params=query).json()["results"]
        hits += sum(result["score"] >= expected[-1].score - 1e-5 for result in results)
    return hits / len(queries) / 10


def copy_with_neighbors(model_directory: Path, work_directory: Path) -> Path:
    shutil.copytree(
        model_directory,
        copy := work_directory / "stored" / model_directory.name,
    )
    print(
        f"Storing the neighbours took {run_command(*FIRTH_COMMAND, 'add', 'neighbors', copy).seconds:.0f} s."
    )
    return copy


def compare_servers(
    traffic: TrafficGenerator,
    model_directory: Path,
    work_directory: Path,
    seconds: int,
    routes: list[str],
    peers: list[str],
    stored: Path | None,
) -> None:
    cases = {route: (route, traffic.sample_queries(route)) for route in routes}
    cases |= {
        f"{route}, Zipf": (route, traffic.sample_queries(route, zipf=True))
        for route in ("neighbors", "vector")
        if route in routes
    }
    file = get_data_path("pretrained/web-343k.bin")
    searches = [route for route in routes if route in ("neighbors", "analogy")]
    loads, recalls = {}, {}
    for name, command in {
        "Firth": [*FIRTH_COMMAND, "serve", model_directory, "--port"],
        **{peer: [*build_peer_command("serve"), peer.lower(), file] for peer in peers},
        **({"stored": [*FIRTH_COMMAND, "serve", stored, "--port"]} if stored else {}),
    }.items():
        with start_server(command, work_directory) as server:
            for case, (route, queries) in cases.items():
                if name in ("Firth", "gensim") or route in searches:
                    server.run_load(build_paths(route, queries[::-1]), 1)
                    loads[name, case] = server.run_load(build_paths(route, queries), seconds)
            for route in searches if name != "gensim" else ():
                recalls[name, route] = measure_recall(
                    server, traffic.model, route, cases[route][1][:RECALL_QUERIES]
                )
            if name == "Firth" and "vector" in routes:
                requests = build_paths("vector", traffic.sample_unknown_words())
                server.run_load(requests[::-1], 1)
                unknown = server.run_load(requests, seconds)
                batch = server.run_load(
                    traffic.sample_batches("vector", 200, encoding_format="base64"), seconds
                )

    def format_cell(name: str, case: str) -> str:
        if (name, case) not in loads:
            return ""
        load, firth_load = loads[name, case], loads["Firth", case]
        extra = f", recall {recalls[name, case]:.3f}" if (name, case) in recalls else ""
        ratio = "" if name == "Firth" else f"; **{firth_load.rate / load.rate:.1f}x**"
        return f"{load.rate:,.0f} (p99 {load.p99_ms:.1f} ms{extra}){ratio}"

    names = ["Firth", *peers]
    print_table(
        "Requests per second",
        ["Route", *names],
        ([case, *(format_cell(n, case) for n in names)] for case in cases),
    )
    if "vector" in routes:
        single, words = loads["Firth", "vector"].rate, batch.rate * BATCH_SIZE
        print(
            f"\nUnknown words: {unknown.rate:,.0f} requests/s, {unknown.rate / single:.2f} of known ones."
        )
        print(
            f"Batches of {BATCH_SIZE}: {words:,.0f} words/s, {words / single:.1f}x single requests."
        )
    if stored:
        load, stored_recall = loads["stored", "neighbors"], recalls["stored", "neighbors"]
        ratios = (f"{load.rate / loads[n, 'neighbors'].rate:.1f}x {n}" for n in names[1:])
        print(
            f"Stored neighbours: {load.rate:,.0f} requests/s, p99 {load.p99_ms:.1f} ms,"
            f" recall {stored_recall:.3f}; {', '.join(ratios)}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=6, help="of load for each row")
    parser.add_argument("--stored", action="store_true", help="also after `firth add neighbors`")
    parser.add_argument(
        "--routes", nargs="+", choices=ROUTE_PARAMETERS, default=[*ROUTE_PARAMETERS]
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--model", type=Path, help="web-343k, if it is already imported")
    arguments = parser.parse_args()
    with open_workspace() as work_directory:
        model_directory = arguments.model or work_directory / "web"
        if not arguments.model:
            firth_trainer.import_vectors(get_data_path("pretrained/web-343k.bin"), model_directory)
        traffic = TrafficGenerator(firth.load(model_directory))
        stored = copy_with_neighbors(model_directory, work_directory) if arguments.stored else None
        compare_servers(
            traffic,
            model_directory,
            work_directory,
            arguments.seconds,
            arguments.routes,
            arguments.peers,
            stored,
        )


if __name__ == "__main__":
    main()
