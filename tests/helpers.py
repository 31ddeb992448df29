"""Small corpora, vector files and servers for the tests."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pytest

import firth_trainer
from firth.errors import MissingExtra

FIRTH_COMMAND = [sys.executable, "-m", "firth_cli"]
TOPICS = [
    ["apricot", "peach", "plum", "cherry", "grape", "melon", "orchard", "harvest"],
    ["engine", "piston", "gearbox", "clutch", "brake", "wheel", "garage", "mechanic"],
    ["violin", "cello", "trumpet", "flute", "piano", "sonata", "concert", "conductor"],
    ["glacier", "summit", "valley", "ridge", "canyon", "boulder", "climber", "avalanche"],
]
FAST_OPTIONS = {"dim": 16, "min_count": 1, "threads": 1}


def generate_topic_lines(count=1200, seed=0):
    """Return `count` lines, each with 10 words sampled from one topic."""
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(TOPICS[i % len(TOPICS)], 10)) for i in range(count)]


def add_topics_if_installed(model_directory, corpus_path):
    """Add the topics part, unless its extra is missing. Then `skip_without_topics_extra` skips."""
    with suppress(MissingExtra):
        firth_trainer.add_topics(model_directory, corpus_path, iterations=10)


def skip_without_topics_extra(query_name):
    if query_name == "topics":
        pytest.importorskip("tomotopy")


def has_topic_neighbors(model):
    return all(
        {word for word, _ in model.neighbors(topic[0], k=3)} <= set(topic) for topic in TOPICS
    )


def get_data_path(name):
    path = Path(os.environ.get("FIRTH_DATA", "missing"), name)
    if not path.exists():
        pytest.skip(f"FIRTH_DATA does not contain {name}")
    return path


def generate_vectors(row_count, dim, seed=0):
    return np.random.default_rng(seed).standard_normal((row_count, dim)).astype(np.float32)


def encode_binary_vectors(words, vectors, newline=b"\n", declared_rows=None):
    rows = (
        encode_word(w) + b" " + v.astype("<f4").tobytes() + newline
        for w, v in zip(words, vectors, strict=True)
    )
    return b"%d %d\n" % (declared_rows or len(words), vectors.shape[1]) + b"".join(rows)


def encode_text_vectors(words, vectors, header=True, declared_rows=None):
    rows = (
        encode_word(w) + b" " + " ".join(map(repr, v.tolist())).encode() + b"\n"
        for w, v in zip(words, vectors, strict=True)
    )
    header_line = b"%d %d\n" % (declared_rows or len(words), vectors.shape[1]) if header else b""
    return header_line + b"".join(rows)


def encode_word(word):
    return word if isinstance(word, bytes) else word.encode()


def import_bytes(directory, content, name="vectors", **options):
    directory.parent.mkdir(parents=True, exist_ok=True)
    path = directory.parent / f"{directory.name}-{name}"
    path.write_bytes(content)
    return firth_trainer.import_vectors(path, directory, **{"subwords": "off", **options})


def create_model(directory, words, vectors, **options):
    return import_bytes(
        directory, encode_binary_vectors(words, np.asarray(vectors, np.float32)), **options
    )


def read_words_and_vectors(model):
    """Return the model's words in rank order, and their vectors."""
    words = [entry.word for entry in model.words(limit=len(model))]
    return words, np.array(model.batch("vector", words))


def are_models_identical(a, b):
    (words_a, vectors_a), (words_b, vectors_b) = (
        read_words_and_vectors(a),
        read_words_and_vectors(b),
    )
    return words_a == words_b and vectors_a.tobytes() == vectors_b.tobytes()


def run_firth(*arguments, **options):
    command = [*FIRTH_COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=300, **options)


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition still false after {timeout} seconds"
        time.sleep(0.02)
    return result


class Server:
    def __init__(self, process, log):
        self.process, self._log_path = process, log
        # `firth demo` may compile the kernels and train before it listens.
        self.url = wait_until(self._find_url, timeout=180)
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)

    def _find_url(self):
        assert self.process.poll() is None, self._log_path.read_text()
        return next(
            (m.split()[-1] for m in self.read_messages() if m.startswith("listening on")), None
        )

    def read_log(self):
        lines = self._log_path.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def read_messages(self):
        return [entry.get("message", "") for entry in self.read_log()]

    def get(self, route, **parameters):
        return self.http.get(f"/v1/{route}", params=parameters)

    def post(self, route, **body):
        return self.http.post(f"/v1/{route}", json=body)


@contextmanager
def run_server(directory, *arguments, command="serve", **environment_overrides):
    """Run a server process on a free loopback port, with its log file in `directory`."""
    environment = os.environ | {"FIRTH_RELOAD_SECONDS": "0.05"} | environment_overrides
    log = directory / f"server-{time.monotonic_ns()}.log"
    with log.open("wb") as file:
        argv = [*FIRTH_COMMAND, command, *map(str, arguments), "--port", "0"]
        process = subprocess.Popen(argv, stdout=file, stderr=file, env=environment)
    try:
        server = Server(process, log)
        with server.http:
            assert server.http.get("/readyz").status_code == 200
            yield server
    finally:
        process.terminate()
        process.wait(30)


# The name that test_released_models.py imports.
topical_lines = generate_topic_lines
