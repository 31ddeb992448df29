"""Test collections for text embeddings. Each scores a function from texts to unit vectors."""

import random
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from benchmarks.harness import get_data_path
from firth_trainer.evaluation.bm25 import Bm25Index
from firth_trainer.evaluation.examples import read_labelled
from firth_trainer.evaluation.retrieval import RetrievalTask

PARAGRAPH_COUNT, QUERY_COUNT = 3000, 500


class Collection(NamedTuple):
    documents: list[str]
    bm25_score: float
    score_embeddings: Callable[[Callable], float]


def load_beir_collection(directory: Path) -> Collection:
    """The score is nDCG@10."""
    task = RetrievalTask(None, directory, "utf-8")

    def score_embeddings(embed: Callable) -> float:
        documents, queries = embed(task.collection.documents), embed(task.collection.queries)
        return task.score_rankings(lambda block: queries[block] @ documents.T).score

    return Collection(task.collection.documents, task.score_baseline().score, score_embeddings)


def write_beir_collection(directory: Path, documents, queries, judgements) -> Path:
    """Write (id, text) pairs of documents and of queries, and relevant (query id, document id) pairs."""
    directory.mkdir(exist_ok=True)
    for name, texts in (("corpus", documents), ("queries", queries)):
        records = (orjson.dumps({"_id": str(i), "text": text}) for i, text in texts)
        (directory / f"{name}.jsonl").write_bytes(b"\n".join(records))
    (directory / "qrels.tsv").write_text("".join(f"{i}\t{j}\t1\n" for i, j in judgements))
    return directory


def read_banking_messages() -> list[tuple[list[str], list[str]]]:
    """Return the texts and intents of the training set, and of the test set."""
    paths = (get_data_path(f"domain/banking/{name}.csv") for name in ("train", "test"))
    return [read_labelled(path, "utf-8") for path in paths]


def write_banking_collection(directory: Path) -> Path:
    """Every sixth test message is a query. The training messages with its intent are relevant."""
    (documents, intents), (texts, expected) = read_banking_messages()
    indexes = range(0, len(texts), 6)
    judgements = (
        (f"q{i}", j) for i in indexes for j, intent in enumerate(intents) if intent == expected[i]
    )
    queries = ((f"q{i}", texts[i]) for i in indexes)
    return write_beir_collection(directory, enumerate(documents), queries, judgements)


def load_banking_collection() -> Collection:
    """The score is the accuracy of the nearest training message's intent."""
    (documents, intents), (queries, expected) = read_banking_messages()

    def compute_accuracy(scores: np.ndarray) -> float:
        return 100 * float(np.mean(np.array(intents)[scores.argmax(axis=1)] == expected))

    index = Bm25Index(documents)
    return Collection(
        documents,
        compute_accuracy(index.compute_scores(list(map(index.weigh_terms, queries)))),
        lambda embed: compute_accuracy(embed(queries) @ embed(documents).T),
    )


def write_sentence_collection(language: str, directory: Path) -> Path:
    """A query is a sentence that was removed from a paragraph, which is its one relevant document."""
    with get_data_path(f"corpus/wiki-{language}.txt").open() as file:
        lines = islice(file, 50_000, 50_000 + PARAGRAPH_COUNT)
        paragraphs = [re.split(r"(?<=[a-z]{2}\.) (?=[A-Z])", line.strip()) for line in lines]
    generator = random.Random(0)
    indexes = generator.sample([i for i, p in enumerate(paragraphs) if len(p) > 2], QUERY_COUNT)
    queries = {i: paragraphs[i].pop(generator.randrange(len(paragraphs[i]))) for i in indexes}
    documents = enumerate(map(" ".join, paragraphs))
    return write_beir_collection(directory, documents, queries.items(), ((i, i) for i in queries))


def load_sentence_collection(language: str, directory: Path) -> Collection:
    return load_beir_collection(write_sentence_collection(language, directory))
