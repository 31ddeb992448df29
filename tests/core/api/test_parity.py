"""`Model`, `Client` and `AsyncClient` give the same results for every query in the registry."""

import asyncio
from operator import methodcaller

import numpy as np
import pytest

import firth
import firth_trainer
from firth.queries import QUERIES
from tests.helpers import (
    TOPICS,
    add_topics_if_installed,
    generate_vectors,
    run_server,
    skip_without_topics_extra,
)
from tests.test_released_models import extract_model

OTHER_CALLS = {
    "vector with options": methodcaller("vector", "plums", normalize=True),
    "explained vector": methodcaller("vector", "plums", explain=True),
    "results as parameters": methodcaller(
        "neighbors", vector=np.ones(8, np.float32).view(firth.Vector), min_score=firth.Similarity(0)
    ),
    "resolve": methodcaller("resolve", "Plum cherry"),
    "arrays and sets": methodcaller(
        "neighbors", vector=np.arange(16, dtype=np.float32)[::2], exclude={"plum"}
    ),
    "embed": methodcaller("embed", ["plum cherry", "cello"] * 20),
    "empty embed": methodcaller("embed", []),
    "split batch": lambda model: model.batch("neighbors", iter(["plum", "cello"] * 20), k=2),
    "empty batch": methodcaller("batch", "vector", []),
}


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    """Return a model with the parts that queries need, and the words of every query's example."""
    directory = tmp_path_factory.mktemp("parity")
    # The sample has the lm and wordnet parts, so this needs neither NLTK nor its data.
    model_directory = extract_model("format-1-parts", directory)
    texts = [str(list(query.example.values())) for query in QUERIES.values()]
    model = firth_trainer.train(
        texts=[*texts, *map(" ".join, TOPICS)] * 10, from_model=model_directory
    )
    rows = zip(model.words(limit=len(model)), generate_vectors(len(model), 3), strict=True)
    (ratings := directory / "ratings.txt").write_text(
        "".join(f"{entry.word} {v} {a} {d}\n" for entry, (v, a, d) in rows)
    )
    firth_trainer.add_affect(model_directory, ratings)
    (corpus_path := directory / "corpus.txt").write_text("\n".join(texts * 10))
    firth_trainer.add_contexts(model_directory, corpus_path)
    add_topics_if_installed(model_directory, corpus_path)
    return model_directory


@pytest.fixture(scope="module")
def call_all(model_directory, tmp_path_factory):
    """Return a function that makes one call on each interface, and returns their common result."""
    with (
        run_server(tmp_path_factory.mktemp("log"), model_directory, "--max-batch", 7) as server,
        firth.Client(server.url) as client,
        asyncio.Runner() as runner,
    ):
        model, async_client = firth.load(model_directory), firth.AsyncClient(server.url)

        def call_all(call):
            expected = call(model)
            for actual in (call(client), runner.run(call(async_client))):
                assert_same_result(actual, expected)
            return expected

        yield call_all
        runner.run(async_client.aclose())


def assert_same_result(actual, expected):
    assert type(actual) is type(expected)
    for name in ("inputs", "ngrams", "columns"):
        assert getattr(actual, name, None) == getattr(expected, name, None)
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
    elif isinstance(expected, list | tuple):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_same_result(actual_item, expected_item)
        for name in ("exact", "end_probability", "unknown_probability", "unknown"):
            assert getattr(actual, name, None) == getattr(expected, name, None)
    else:
        assert actual == expected


@pytest.mark.parametrize("name", QUERIES)
def test_query_has_a_typed_method_that_matches_its_batch(call_all, name):
    skip_without_topics_extra(name)
    example = QUERIES[name].example
    result = call_all(methodcaller(name.replace("-", "_"), **example))
    assert isinstance(result.inputs, list)
    assert "<table" in (result._repr_html_() or "") or name in ("vector", "projection")
    assert_same_result(call_all(methodcaller("batch", name, [example])), [result])


@pytest.mark.parametrize(
    "name", [name for name in QUERIES if name not in ("odd-one-out", "association")]
)
def test_string_in_a_batch_is_the_first_parameter(call_all, name):
    """odd-one-out needs at least three words, and association has no first parameter."""
    skip_without_topics_extra(name)
    options, parameter = dict(QUERIES[name].example), QUERIES[name].positional_parameters[0]
    value = options.pop(parameter)
    text = value if isinstance(value, str) else value[0]
    expected = call_all(methodcaller(name.replace("-", "_"), **{parameter: text}, **options))
    assert_same_result(call_all(methodcaller("batch", name, [text], **options)), [expected])


@pytest.mark.parametrize("name", OTHER_CALLS)
def test_other_calls_match(call_all, name):
    call_all(OTHER_CALLS[name])


def test_empty_embed_has_the_model_dimension(call_all):
    assert call_all(methodcaller("embed", [])).shape == (0, 8)
