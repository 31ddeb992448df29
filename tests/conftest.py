import functools
import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import firth
import firth_trainer
from firth_cli.main import main
from firth_trainer import import_vectors
from tests import oracles
from tests.helpers import (
    FAST_OPTIONS,
    create_model,
    generate_topic_lines,
    generate_vectors,
    get_data_path,
)
from tests.support.brute_force import generate_words
from tests.support.encoder import MONEY, WATER
from tests.support.evaluation_sets import VECTORS, WORDS, format_pairs
from tests.support.markov_text import MARKOV_LINES
from tests.support.s3_server import BUCKET, build_environment, run_s3_server

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolate_object_storage():
    """Send any `s3://` URL to a closed loopback port, so that no test can reach a real bucket."""
    with socket.socket() as closed_socket, pytest.MonkeyPatch.context() as patch:
        closed_socket.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed_socket.getsockname()[1]}"
        for name, value in build_environment(endpoint).items():
            patch.setenv(name, value)
        yield


def pytest_sessionfinish(session):
    """CI provides every peer and data set, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FIRTH_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def run_oracle():
    """Return a callable that runs a function of `tests.oracles` under FIRTH_PEER_PYTHON."""
    if not (python := os.environ.get("FIRTH_PEER_PYTHON")):
        pytest.skip("FIRTH_PEER_PYTHON is not set to a Python with gensim and KenLM")
    command = [python, "-I", oracles.__file__]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def run(function, *arguments):
            process.stdin.write(oracles.encode_message([function.__name__, arguments]))
            process.stdin.flush()
            line = process.stdout.readline()
            assert line, f"{python} exited with status {process.wait()}"
            response = json.loads(line)
            assert "error" not in response, response["error"]
            return response["result"]

        yield run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    path.write_text("".join(line + "\n" for line in generate_topic_lines()))
    return path


@pytest.fixture(scope="session")
def topics_directory(corpus, tmp_path_factory):
    """Return the directory of a small trained model. Tests that modify it use `topics_copy`."""
    directory = tmp_path_factory.mktemp("models") / "topics"
    firth_trainer.train(corpus, directory, **FAST_OPTIONS)
    return directory


@pytest.fixture
def topics_copy(topics_directory, tmp_path):
    """Return a copy of the model whose files are writable, so that a test can damage them."""
    return shutil.copytree(
        topics_directory, tmp_path / "models" / "topics", copy_function=shutil.copyfile
    )


@pytest.fixture
def cli(capsys):
    """Return a callable that runs the CLI in-process and returns (status, stdout, stderr)."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        return exit_info.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def file_server(tmp_path):
    """Yield a directory and the loopback URL that serves it."""
    directory = tmp_path / "web"
    directory.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield directory, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    with run_s3_server(tmp_path_factory.mktemp("s3")) as endpoint:
        yield endpoint


@pytest.fixture
def store_url(s3_endpoint, tmp_path, monkeypatch):
    """Return an unused URL on the loopback S3 server, with the environment set to reach it."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in build_environment(s3_endpoint).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("FIRTH_CACHE", str(tmp_path / "cache"))
    return f"s3://{BUCKET}/{uuid4().hex}"


ENCODER_WORDS = ["bank", "unfriendliest", "new york", "😀", *WATER, *MONEY]


@pytest.fixture(scope="session")
def encoder_source():
    pytest.importorskip("huggingface_hub")
    if not (name := os.environ.get("FIRTH_ENCODER")):
        pytest.skip("FIRTH_ENCODER does not name an encoder")
    return name


@pytest.fixture(scope="session")
def encoder_directory(encoder_source, tmp_path_factory):
    (words := tmp_path_factory.mktemp("encoder") / "words.txt").write_text("\n".join(ENCODER_WORDS))
    import_vectors(encoder_source, words.with_name("mini"), vocabulary=words)
    return words.with_name("mini")


@pytest.fixture(scope="session")
def encoder_model(encoder_directory):
    return firth.load(encoder_directory)


@pytest.fixture(scope="session")
def encoder_files(encoder_source, encoder_directory):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(encoder_source.removeprefix("hf:"), "config.json")).parent


@pytest.fixture(scope="session")
def evaluation_directory(tmp_path_factory):
    """Return a directory with a model, rated pairs, and analogies with about 50% accuracy."""
    evaluation_directory = tmp_path_factory.mktemp("evaluation")
    model = create_model(evaluation_directory / "m", WORDS, VECTORS)
    (evaluation_directory / "pairs.txt").write_text(format_pairs("\t"))
    lines = []
    for i, triple in enumerate(np.random.default_rng(0).integers(600, size=(300, 3))):
        a, b, c = (WORDS[j] for j in triple)
        lines += [f": {'gram' * (i > 0)}section{i}"] * (i % 100 == 0)
        lines.append(f"{a} {b} {c.upper()} {model.analogy(a, b, c)[i % 2].word}")
    (evaluation_directory / "questions.txt").write_text("\n".join(lines) + "\nw1 w2 w3 unknown\n")
    return evaluation_directory


@pytest.fixture(scope="session")
def lm_corpus(tmp_path_factory):
    (path := tmp_path_factory.mktemp("lm") / "text.txt").write_text("\n".join(MARKOV_LINES))
    return path


WORDNET_WORDS = [
    "happy",
    "glad",
    "unhappy",
    "sad",
    "happier",
    "mice",
    "mouse",
    "rodent",
    "shiner",
    "car",
    "cars",
    "automobile",
    "motor_vehicle",
    "hot",
    "cold",
]


@pytest.fixture(scope="session")
def wordnet_directory(tmp_path_factory):
    pytest.importorskip("nltk").data.path.insert(0, str(get_data_path("pretrained/nltk_data")))
    directory, vectors = (
        tmp_path_factory.mktemp("english") / "m",
        generate_vectors(len(WORDNET_WORDS), 30),
    )
    vectors[-1] = vectors[-2] + vectors[-1] / 3
    create_model(directory, WORDNET_WORDS, vectors)
    firth_trainer.add_wordnet(directory)
    return directory


@pytest.fixture(scope="session")
def large_model(tmp_path_factory):
    """Return a model and its clustered vectors, large enough for a quantized index."""
    vectors = generate_vectors(30_000, 150) + generate_vectors(300, 150, 1)[np.arange(30_000) % 300]
    vectors[20_000:20_500] = vectors[20_000]
    return create_model(
        tmp_path_factory.mktemp("large") / "m", generate_words(30_000), vectors
    ), vectors
