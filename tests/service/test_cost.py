"""Measured CPU time and memory follow the estimated cost, for every query in the registry.

The requests are generated from each query's schema, by making one parameter at a time costly.
"""

import time
import tracemalloc

import pytest
from threadpoolctl import threadpool_limits

import firth_trainer
from firth.errors import FirthError, MissingPart
from firth.loaded_model import open_model
from firth.queries import QUERIES
from firth_service.planning import build_plan
from firth_service.responses import encode_items
from firth_service.settings import ServeSettings
from tests.helpers import add_topics_if_installed, skip_without_topics_extra
from tests.support.brute_force import generate_words

WORDS = generate_words(2000)
LINES = [" ".join(WORDS[(i * 7 + j * j) % len(WORDS)] for j in range(20)) for i in range(2000)]
TRAINING_OPTIONS = {"dim": 100, "subwords": "3-6", "min_count": 1, "epochs": 1, "threads": 1}
SETTINGS = ServeSettings(max_work=30_000)
# A cheaper query is repeated in a batch, so that fixed overheads do not count.
MIN_BATCH_COST = 400
# A unit is meant to take 10 µs. A missing term makes an estimate wrong by far more than this.
MAX_SECONDS_PER_UNIT, MAX_BYTES_PER_UNIT = 300e-6, 4000


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    """Return a model with every part that a query needs, but for WordNet."""
    directory = tmp_path_factory.mktemp("cost")
    (text := directory / "text").write_text("\n".join(LINES))
    (ratings := directory / "ratings").write_text(
        "".join(f"{word} {i % 9} {i % 5} {i % 3}\n" for i, word in enumerate(WORDS[:200]))
    )
    firth_trainer.train(text, directory / "m", **TRAINING_OPTIONS)
    firth_trainer.add_affect(directory / "m", ratings)
    firth_trainer.add_lm(directory / "m", text)
    (repeated_text := directory / "repeated").write_text("\n".join(LINES * 5))
    firth_trainer.add_contexts(directory / "m", repeated_text)
    add_topics_if_installed(directory / "m", text)
    return directory / "m"


def list_costly_values(schema, words):
    """Return values for a parameter with the JSON schema `schema`."""
    if "anyOf" in schema:
        return [value for option in schema["anyOf"] for value in list_costly_values(option, words)]
    repeated = (words * 1000)[:5000]
    text, unknown_text = " ".join(repeated), "ish ".join(repeated)
    lengths = {1000, min(schema.get("maxLength", 20_000), 20_000)}
    return schema.get("enum") or {
        "boolean": [True],
        "integer": [50, 1000],
        "string": [value[:length] for value in (text, unknown_text) for length in sorted(lengths)],
        "array": [repeated[:400], [f"{word}ish" for word in repeated[:400]]],
    }.get(schema.get("type"), [])


def generate_requests(query_class, words):
    """Yield the query's example with `words` in it, and then its costly variants."""
    properties, unused_words = query_class.model_json_schema()["properties"], iter(words * 10)
    base = dict(query_class.example)
    for name, value in base.items():
        if isinstance(value, list):
            base[name] = [next(unused_words) for _ in value]
        elif isinstance(value, str) and "enum" not in properties[name]:
            base[name] = next(unused_words)
    if "context" in base:
        base["context"] += f" {base['word']}"
    yield base
    if query_class.name == "similarity":  # The cost of wmd is the product of two parameters'.
        yield {"a": " ".join(words[:120]), "b": " ".join(words[120:240]), "metric": "wmd"}
    flags = {name: True for name, schema in properties.items() if schema.get("type") == "boolean"}
    for name, schema in properties.items():
        for value in list_costly_values(schema, words):
            yield {**base, name: value}
            if flags and name not in flags:
                yield {**base, **flags, name: value}


def execute_request(query_class, model, items):
    """Plan, execute and serialize a batch as the server does, and return its estimated cost."""
    plan = build_plan(query_class, model, {}, items, SETTINGS)
    for part in plan.slices:
        encode_items(query_class.execute_batch(model, plan.queries[part]))
    return plan.cost


def measure_request(query_class, model, items):
    """Return a batch's estimated cost and its CPU seconds, from the first of three runs within bounds.

    One run can include a pause that is not the query's, such as a full garbage collection of the
    test process. A wrong estimate exceeds the bound on every run.
    """
    for _ in range(3):
        start_time = time.thread_time()
        cost = execute_request(query_class, model, items)
        if (seconds := time.thread_time() - start_time) <= MAX_SECONDS_PER_UNIT * cost:
            break
    return cost, seconds


@pytest.mark.parametrize("name", QUERIES)
def test_time_and_memory_follow_estimated_cost(name, model_directory, request):
    skip_without_topics_extra(name)
    query_class = QUERIES[name]
    if name == "relations":
        model_directory = request.getfixturevalue("wordnet_directory")
    model, violations = open_model(model_directory), []
    base, *variants = generate_requests(query_class, model.words.list_words())
    try:
        query_class.parse(base).execute(model)
    except MissingPart as error:
        pytest.fail(f"add the part to the model_directory fixture: {error}")
    with threadpool_limits(1):
        for fields in (base, *variants):
            try:
                query_class.parse(fields)
                # This first run also fills the caches.
                cost = execute_request(query_class, model, [fields])
            except FirthError:  # The variant is invalid, or exceeds `max_work`.
                continue
            items = [fields] * -(-MIN_BATCH_COST // max(cost, 1))
            cost, seconds = measure_request(query_class, model, items)
            tracemalloc.start()
            execute_request(query_class, model, items)
            _, peak_bytes = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            if seconds > MAX_SECONDS_PER_UNIT * cost or peak_bytes > MAX_BYTES_PER_UNIT * cost:
                summary = {key: str(value)[:20] for key, value in fields.items()}
                violations.append(f"{summary}: cost {cost}, {seconds:.3f} s, {peak_bytes:,} bytes")
    assert not violations, "\n".join(violations)
