"""Generated clients and RAG frameworks, from the environment that `make clients` builds."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import firth
from tests.helpers import generate_topic_lines

SCRIPTS = Path(__file__).with_name("clients")


@pytest.fixture
def tools():
    if not (directory := os.environ.get("FIRTH_CLIENT_TOOLS")):
        pytest.skip("FIRTH_CLIENT_TOOLS is not set to the directory that `make clients` builds")
    return Path(directory).absolute()


@pytest.fixture
def run_tool(tools, tmp_path):
    """Return a callable that runs a command in `tmp_path` and returns its output."""
    # No other variable is inherited, so no proxy, API key or tracing setting applies.
    paths = [tools / "bin", tools / "node_modules/.bin", os.environ["PATH"]]
    environment = {"PATH": os.pathsep.join(map(str, paths)), "PYTHONPATH": str(tmp_path)}

    def run(*command, stdin=None):
        completed = subprocess.run(
            command, input=stdin, capture_output=True, text=True, cwd=tmp_path, env=environment
        )
        assert completed.returncode == 0, (completed.stdout + completed.stderr)[-4000:]
        return completed.stdout

    return run


@pytest.fixture
def expected_results(server, topics_directory, tmp_path):
    """Save the server's schema in `tmp_path`, and return what a generated client should print."""
    (tmp_path / "openapi.json").write_bytes(server.http.get("/openapi.json").content)
    model = firth.load(topics_directory)
    return {
        "similarity": model.similarity("plum", "peach"),
        "neighbor": model.neighbors("plum")[0].word,
        "batch": [3, 3, 1, "unknown_word"],
        "dim": 512,
    }


def test_generated_python_client_works(server, run_tool, expected_results, tmp_path):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--path", "openapi.json", "--config", "config.json", "--meta", "none"]
    run_tool("openapi-python-client", "generate", *options, "--fail-on-warning")
    output = run_tool("python", SCRIPTS / "call_generated.py", server.url)
    assert json.loads(output) == expected_results


def test_generated_typescript_client_works(server, tools, run_tool, expected_results, tmp_path):
    (tmp_path / "node_modules").symlink_to(tools / "node_modules")
    for name in ("package.json", "call_generated.ts"):
        shutil.copy(SCRIPTS / name, tmp_path)
    run_tool("openapi-typescript", "openapi.json", "--output", "schema.ts")
    run_tool("tsc", "--strict", "--noEmit", "--module", "nodenext", "call_generated.ts")
    assert json.loads(run_tool("node", "call_generated.ts", server.url)) == expected_results


def test_langchain_and_llama_index_work_with_default_batches(server, topics_directory, run_tool):
    # LangChain's default batch, of chunks of its splitter's default size.
    texts = [" ".join([line] * 80)[:4000] for line in generate_topic_lines(1000)]
    output = run_tool("python", SCRIPTS / "call_frameworks.py", server.url, stdin=json.dumps(texts))
    expected = firth.load(topics_directory).embed(texts)
    np.testing.assert_allclose(json.loads(output), [expected, expected], atol=1e-6)
