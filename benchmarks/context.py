"""Benchmark language models on the Penn Treebank, and embeddings on downstream tasks."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import firth
import firth_trainer
from benchmarks.harness import call_peer, get_data_path, open_workspace, print_table
from benchmarks.peers.timing import time_call

PARTS = ("perplexity", "speed", "scoring", "tasks")
SLICE_LINES, SCORED_LINES = 5000, 10
UNPRUNED: dict[str, Any] = {"min_count": 1, "min_ngram_count": 1}
TASKS = {
    "WNUT-17, entity F1": ("tagging", "wnut17train.conll", "emerging.test.annotated"),
    "UD EWT, accuracy": ("tagging", "en_ewt-ud-train.conllu", "en_ewt-ud-test.conllu"),
    "SST-2, accuracy": ("classification", "stsa.binary.train", "stsa.binary.test"),
    "STS, Spearman": ("sts", "stsb-en-dev.csv", "stsb-en-test.csv"),
}


def get_treebank_path(part: str) -> Path:
    return get_data_path(f"eval/lm/ptb.{part}.txt")


def measure_perplexity(model_directory: Path) -> Iterator[list[object]]:
    """Yield each kind of language model's training seconds, and its validation and test perplexity."""
    texts = [get_treebank_path(part).read_text() for part in ("valid", "test")]
    for kind, min_ngram_count in (("ngram", 2), ("ngram", 1), ("mixed", 1), ("neural", None)):
        options = {"kind": kind, "min_count": 1, "min_ngram_count": min_ngram_count}
        if min_ngram_count is None:
            del options["min_ngram_count"]
        if kind != "ngram":
            options["validation"] = get_treebank_path("valid")
        model, seconds = time_call(
            firth_trainer.add_lm, model_directory, get_treebank_path("train"), **options
        )
        yield [
            kind,
            min_ngram_count,
            seconds,
            *(model.perplexity(text).perplexity for text in texts),
        ]


def format_row(name: str, firth_seconds: float, peer_seconds: float) -> list[object]:
    ratio = peer_seconds / firth_seconds
    return [name, f"{firth_seconds:.4f}", f"{peer_seconds:.3f}", f"{ratio:,.2f}x"]


def measure_speed(model_directory: Path, work_directory: Path) -> Iterator[list[object]]:
    lines = get_treebank_path("train").read_text().splitlines()[:SLICE_LINES]
    test = get_treebank_path("test").read_text().splitlines()
    (work_directory / "slice.txt").write_text("\n".join(lines))
    model, firth_seconds = time_call(
        firth_trainer.add_lm, model_directory, work_directory / "slice.txt", **UNPRUNED
    )
    fit_seconds, score_seconds = call_peer(
        "time_nltk", work_directory / "slice.txt", test[:SCORED_LINES]
    )
    yield format_row(f"Building from {SLICE_LINES:,} lines; NLTK", firth_seconds, fit_seconds)
    firth_seconds = time_call(model.batch, "perplexity", test[:SCORED_LINES])[1]
    yield format_row(f"Scoring {SCORED_LINES} lines; NLTK", firth_seconds, score_seconds)


def measure_scoring(model_directory: Path, work_directory: Path) -> Iterator[list[object]]:
    test = get_treebank_path("test").read_text().splitlines()
    firth_trainer.add_lm(model_directory, get_treebank_path("train"), **UNPRUNED).export(
        work_directory / "ptb.arpa", "arpa"
    )
    load_seconds, score_seconds, expected = call_peer(
        "time_kenlm", work_directory / "ptb.arpa", test
    )
    model, firth_seconds = time_call(firth.load, model_directory)
    yield format_row("Opening the whole model; KenLM, from ARPA", firth_seconds, load_seconds)
    result, firth_seconds = time_call(model.perplexity, "\n".join(test))
    yield format_row("Scoring each token of the test text; KenLM", firth_seconds, score_seconds)
    firth_seconds = time_call(model.batch, "perplexity", test)[1]
    yield format_row("The same, as a batch of lines; KenLM", firth_seconds, score_seconds)
    firth_seconds = time_call(lambda: [model.perplexity(line) for line in test])[1]
    yield format_row("The same, with a call for each line; KenLM", firth_seconds, score_seconds)
    # Firth rounds perplexity to 4 decimals.
    assert math.isclose(result.perplexity, expected, rel_tol=1e-5, abs_tol=1e-4)


def measure_tasks(models: list[Path]) -> Iterator[list[object]]:
    for name, (task, *files) in TASKS.items():
        train, test = (get_data_path(f"eval/tasks/{file}") for file in files)
        results, seconds = time_call(
            firth_trainer.evaluate, models, task=task, train=train, test=test
        )
        yield [
            name,
            *(f"{r.score:.1f} ± {(r.interval[1] - r.interval[0]) / 2:.1f}" for r in results),
            seconds,
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", type=Path, nargs="*", help="models or vector files, for the tasks"
    )
    parser.add_argument("--part", action="append", choices=PARTS, help="by default, all")
    arguments = parser.parse_args()
    parts = arguments.part or PARTS
    with open_workspace() as work_directory:
        model_directory, options = (
            work_directory / "ptb",
            {} if "perplexity" in parts else {"dim": 8, "epochs": 1},
        )
        firth_trainer.train(
            get_treebank_path("train"),
            model_directory,
            tokenizer="whitespace",
            min_count=1,
            **options,
        )
        if "perplexity" in parts:
            print_table(
                "Perplexity",
                ["Kind", "--min-ngram-count", "Seconds", "Validation", "Test"],
                measure_perplexity(model_directory),
            )
        for part, measure in (("speed", measure_speed), ("scoring", measure_scoring)):
            if part in parts:
                print_table(
                    "Seconds",
                    ["5-grams; peer", "Firth", "Peer", "Ratio"],
                    measure(model_directory, work_directory),
                )
        models = [
            path if path.is_dir() else work_directory / path.stem for path in arguments.models
        ]
        for path, model in zip(arguments.models, models, strict=True):
            if path != model:  # A peer's vectors get no subwords that they did not come with.
                firth_trainer.import_vectors(
                    path, model, subwords="3-6" if "fastText" in path.name else "off"
                )
        if models and "tasks" in parts:
            print_table(
                "Tasks",
                ["Task", "One-hot", *(m.name for m in models), "Seconds"],
                measure_tasks(models),
            )


if __name__ == "__main__":
    main()
