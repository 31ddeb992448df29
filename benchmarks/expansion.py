"""Measure how query expansion changes BM25's nDCG@10, with and without stemming."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import firth
import firth_trainer
from benchmarks.harness import get_data_path, open_workspace, print_table
from benchmarks.text_collections import write_banking_collection, write_sentence_collection
from firth.loaded_model import open_model
from firth_trainer.evaluation.retrieval import RetrievalTask

HEADER = ["Collection", "Queries", "Unstemmed", "Expanded", "Stemmed", "Expanded", "ms a query"]


def measure_row(label: str, model: Path, directory: Path, queries: slice = slice(None)) -> list:
    task = RetrievalTask(None, directory, "utf-8")
    task.collection = task.collection._replace(
        **{
            name: getattr(task.collection, name)[queries]
            for name in ("queries", "gains", "excluded")
        }
    )
    baseline, expanded = task.score_sections(None), task.score_sections(open_model(model))
    scores = [
        sections[name].score for name in reversed(baseline) for sections in (baseline, expanded)
    ]
    texts, expand = task.collection.queries[:50], firth.load(model).expand
    expand(texts[0])  # The first call builds the indexes.
    start_time = time.process_time()
    for text in texts:
        expand(text)
    milliseconds = 1000 * (time.process_time() - start_time) / len(texts)
    return [label, len(task.collection.queries), *scores, milliseconds]


def train_model(directory: Path, workspace: Path) -> Path:
    """Return a default model of the collection's documents, which a later run reuses."""
    if not (model := workspace / "models" / directory.name).exists():
        firth_trainer.train(directory / "corpus.jsonl", model, threads=1)
    return model


def measure_rows(workspace: Path, others: list[Path], imported: Path | None) -> Iterator[list]:
    cranfield = get_data_path("domain/cranfield")
    model = train_model(cranfield, workspace)
    yield measure_row("Cranfield", model, cranfield)
    yield measure_row("Its odd queries, tuned on", model, cranfield, slice(0, None, 2))
    yield measure_row("Its even queries", model, cranfield, slice(1, None, 2))
    directories = [
        write_banking_collection(workspace / "banking"),
        *(write_sentence_collection(code, workspace / f"wiki-{code}") for code in ("en", "de")),
        *others,
    ]
    for directory in directories:
        yield measure_row(directory.name, train_model(directory, workspace), directory)
    for directory in (cranfield, *directories) if imported else ():
        yield measure_row(f"{directory.name}, with {imported.name}", imported, directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", type=Path, help="further BEIR directories")
    parser.add_argument("--model", type=Path, help="also measure this model on every collection")
    parser.add_argument("--output", type=Path, help="keep the models in this directory")
    arguments = parser.parse_args()
    with open_workspace(arguments.output) as workspace:
        rows = measure_rows(workspace, arguments.collections, arguments.model)
        print_table("nDCG@10 of BM25", HEADER, rows)


if __name__ == "__main__":
    main()
