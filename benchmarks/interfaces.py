"""Time every query in Python, over HTTP, through the client and as a command."""

import http.client
import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import firth
from benchmarks.harness import (
    FIRTH_COMMAND,
    CommandResult,
    build_peer_command,
    call_peer,
    print_table,
    run_command,
)
from benchmarks.load import KEY, Server, get_private_megabytes, start_server
from benchmarks.peers import answer
from benchmarks.peers.timing import measure_latency
from firth.queries import QUERIES

SAMPLE_COUNT = 100
UNKNOWN_WORD_CASE = "vector, unknown word; against fastText"


def build_cases(sample_words: Callable[[int], list[str]]) -> dict[str, tuple[str, dict]]:
    a, b, c = sample_words(3)
    word_body, analogy_body, text = (
        {"word": a},
        {"a": a, "b": b, "c": c},
        " ".join(sample_words(20)),
    )
    # The samples repeat, so searches set a filter that excludes nothing but bypasses the cache.
    uncached = {"min_score": -1}
    typo = {"word": a + a[-1], "oov": "spelling", "min_coverage": 0}
    return {
        "vector": ("vector", word_body),
        UNKNOWN_WORD_CASE: ("vector", {"word": a + "ish", "min_coverage": 0}),
        "vector, misspelt; against RapidFuzz": ("vector", typo),
        "vector, batch of 1,000": ("vector", {"queries": sample_words(1000)}),
        "similarity": ("similarity", {"a": a, "b": b}),
        "neighbors": ("neighbors", word_body | uncached),
        "neighbors, k = 1000": ("neighbors", word_body | {"k": 1000}),
        "neighbors, 500 candidates": ("neighbors", word_body | {"candidates": sample_words(500)}),
        "neighbors, max_rank 20,000": ("neighbors", word_body | {"max_rank": 20_000}),
        "neighbors, exact": ("neighbors", word_body | {"exact": True}),
        "neighbors, batch of 30": ("neighbors", {"queries": sample_words(30)} | uncached),
        "analogy": ("analogy", analogy_body),
        "analogy, 3CosMul": ("analogy", analogy_body | {"method": "mul"}),
        "odd-one-out": ("odd-one-out", {"word": sample_words(5)}),
        "words": ("words", {"prefix": a[:3]}),
        "embeddings, 100 texts": (
            "embeddings",
            {"input": [" ".join(sample_words(20)) for _ in range(100)]},
        ),
        "projection": ("projection", word_body | {"k": 30}),
        "senses": ("senses", word_body | {"context": f"{a} {text}"}),
        "field": ("field", {"word": [a, b]}),
        "axis": (
            "axis",
            {"word": sample_words(10), "low": [a], "high": [b + "s"], "min_coverage": 0},
        ),
        "affect": ("affect", word_body),
        "relations": ("relations", word_body),
        "next-word": ("next-word", {"text": text}),
        "perplexity": ("perplexity", {"text": text}),
    }


def create_python_caller(model) -> Callable:
    def call(route: str, body: dict):
        if "queries" in body:
            return model.batch(route, **body)
        return (
            model.embed(body["input"])
            if route == "embeddings"
            else getattr(model, route.replace("-", "_"))(**body)
        )

    return call


def create_http_caller(
    connection: http.client.HTTPConnection, prefix: str, **extra_fields: object
) -> Callable:
    headers = {"authorization": f"Bearer {KEY}", "content-type": "application/json"}

    def call(route: str, body: dict) -> None:
        connection.request(
            "POST", prefix + route, json.dumps(body | extra_fields).encode(), headers
        )
        response = connection.getresponse()
        assert (content := response.read(), response.status)[1] == 200, content

    return call


def build_command(model_directory: Path, route: str, body: dict) -> list[object]:
    if route == "embeddings":
        return ["embed", model_directory, "--", *body["input"]]
    lists = {
        name: values if isinstance(values, list) else [values] for name, values in body.items()
    }
    positional = [word for name in QUERIES[route].positional_parameters for word in lists.pop(name)]
    flags = [
        f"--{name.replace('_', '-')}" + f"={value}" * (value is not True)
        for name, values in lists.items()
        for value in values
    ]
    return [route, model_directory, *flags, "--", *positional]


def format_latency(firth_seconds: float, peer_seconds: float | None = None) -> str:
    text = f"{1000 * firth_seconds:,.{0 if firth_seconds > 0.1 else 1 if firth_seconds > 0.001 else 3}f}"
    return text + (f" ({peer_seconds / firth_seconds:.1f}x)" if peer_seconds else "")


class System(NamedTuple):
    """A system under test. Each timer returns the median seconds of (route, body) samples.

    `timers` are in the order Python, HTTP, client; `command` builds the command line of a query.
    """

    timers: list[Callable]
    command: Callable[[str, dict], list[object]]
    server: Server


@contextmanager
def start_firth(model_directory: Path) -> Iterator[System]:
    model = firth.load(model_directory)
    with (
        start_server(
            [*FIRTH_COMMAND, "serve", model_directory, "--port"], model_directory.parent
        ) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.http.base_url.port)) as connection,
        firth.Client(str(server.http.base_url), KEY) as client,
    ):
        calls = [
            create_python_caller(model),
            create_http_caller(connection, "/v1/", model=model.name),
            create_python_caller(client),
        ]
        timers = [partial(measure_latency, call) for call in calls]
        yield System(
            timers, lambda *query: [*FIRTH_COMMAND, *build_command(model_directory, *query)], server
        )


@contextmanager
def start_peer(file: Path) -> Iterator[System]:
    with (
        start_server([*build_peer_command("serve"), "any", file], file.parent) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.http.base_url.port)) as connection,
    ):
        timers = [
            partial(call_peer, "time_queries", file),
            partial(measure_latency, create_http_caller(connection, "/any/")),
            partial(
                measure_latency,
                lambda route, body: server.http.post(f"/any/{route}", json=body).json(),
            ),
        ]
        yield System(
            timers,
            lambda route, body: [*build_peer_command("answer"), file, route, json.dumps(body)],
            server,
        )


def measure_query(
    samples: list[tuple[str, dict]], firth_system: System, peer_system: System | None
) -> list[str]:
    cells = [
        format_latency(timer(samples), peer_system and peer_system.timers[i](samples))
        for i, timer in enumerate(firth_system.timers)
    ]
    if "queries" in samples[0][1]:
        return [*cells, "", ""]
    command, peer_run = (
        run_command(*firth_system.command(*samples[0])),
        peer_system and run_command(*peer_system.command(*samples[0])),
    )
    return [
        *cells,
        format_latency(command.seconds, peer_run and peer_run.seconds),
        format_memory(command, peer_run),
    ]


def measure_queries(
    model_directory: Path, gensim_file: Path, fasttext_file: Path
) -> Iterator[list[object]]:
    vocabulary, random = call_peer("list_words", gensim_file), np.random.default_rng(0)
    words = np.array(vocabulary, object)
    samples = [
        build_cases(lambda count: random.choice(words, count).tolist()) for _ in range(SAMPLE_COUNT)
    ]
    scan_seconds = call_peer("time_full_scan", gensim_file)
    yield [
        "baseline for `exact`: reading every vector",
        format_latency(scan_seconds),
        "",
        "",
        "",
        "",
    ]
    with (
        start_firth(model_directory) as firth_system,
        start_peer(gensim_file) as gensim,
        start_peer(fasttext_file) as fasttext,
    ):
        yield [
            "baseline",
            *measure_query([("words", {"prefix": "", "limit": 1})], firth_system, None),
        ]
        for name, (route, _) in samples[0].items():
            peer_system = (
                fasttext
                if name == UNKNOWN_WORD_CASE
                else gensim
                if route in answer.QUERIES
                else None
            )
            yield [
                name,
                *measure_query([sample[name] for sample in samples], firth_system, peer_system),
            ]
        sizes = (get_private_megabytes(system.server.process) for system in (firth_system, gensim))
        yield [
            "server's private MB after all queries",
            "",
            "{:.0f} ({:.0f})".format(*sizes),
            *[""] * 3,
        ]


def format_memory(firth_run: CommandResult, peer_run: CommandResult | None) -> str:
    return f"{firth_run.megabytes:,.0f}" + (f" ({peer_run.megabytes:,.0f})" if peer_run else "")


def print_query_table(
    title: str, model_directory: Path, gensim_file: Path, fasttext_file: Path
) -> None:
    header = ["Query", "Python", "HTTP", "Client", "Command", "Command's peak MB (peer's)"]
    print_table(title, header, measure_queries(model_directory, gensim_file, fasttext_file))
