"""Benchmark model updates, a tenfold corpus and three million words."""

import argparse
import csv
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import psutil

import firth
import firth_trainer
from benchmarks import quality
from benchmarks.harness import (
    FIRTH_COMMAND,
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.load import get_private_megabytes, start_server
from benchmarks.serving import TrafficGenerator, build_paths, measure_recall
from benchmarks.synthetic import generate_corpus, generate_vectors

PASSAGE_COUNT, RECALL_QUERIES = 3000, 500


def write_out_of_domain_text(path: Path) -> Path:
    """Write out-of-domain text to `path`: financial news, film reviews and web text."""
    news = (
        get_data_path("eval/lm/ptb.train.txt").read_text().replace("<unk>", "").replace(" N ", " ")
    )
    reviews = [
        line[2:]
        for line in get_data_path("eval/tasks/stsa.binary.train").read_text("utf-8").splitlines()
    ]
    web = (
        get_data_path("eval/tasks/en_ewt-ud-train.conllu")
        .read_text("utf-8")
        .split("\n# text = ")[1:]
    )
    path.write_text(
        "\n".join([news, *reviews, *(sentence.partition("\n")[0] for sentence in web)]), "utf-8"
    )
    return path


def load_retrieval_sets() -> dict[str, tuple[list[str], list[str]]]:
    """Return each retrieval set as (queries, documents); query i should retrieve document i."""
    with get_data_path("corpus/wiki-en.txt").open(encoding="utf-8") as file:
        split = [line.split(". ", 1) for line in file]
    passages = [pair for pair in split if len(pair) == 2 and min(map(len, pair)) > 80][::20][
        :PASSAGE_COUNT
    ]
    with get_data_path("eval/tasks/stsb-en-test.csv").open(encoding="utf-8") as file:
        paraphrases = [(a, b) for a, b, rating in csv.reader(file) if float(rating) >= 4]
    sets = {"passages": passages, "paraphrases": paraphrases}
    return {name: tuple(map(list, zip(*pairs, strict=True))) for name, pairs in sets.items()}


def benchmark_update(arguments: argparse.Namespace, work_directory: Path) -> None:
    base = arguments.model or work_directory / "old"
    if not arguments.model:
        firth_trainer.train(get_data_path("corpus/wiki-en.txt"), base)
    result = run_command(
        *FIRTH_COMMAND,
        "train",
        write_out_of_domain_text(work_directory / "new.txt"),
        "--from",
        base,
        "-o",
        work_directory / "new",
    )
    old, new, sets = firth.load(base), firth.load(work_directory / "new"), load_retrieval_sets()

    def score_version(name: str, model: firth.Model, model_directory: Path) -> list[object]:
        nearest = (
            (model.embed(queries) @ old.embed(documents).T).argmax(axis=1)
            for queries, documents in sets.values()
        )
        hits = [100 * np.mean(indices == np.arange(len(indices))) for indices in nearest]
        return [name, f"{len(model):,}", *hits, *quality.score_model(model_directory)]

    header = ["Queries from", "Words", *(f"hit@1, {name}" for name in sets), *quality.HEADERS["en"]]
    rows = [
        score_version("the old version", old, base),
        score_version("the update", new, work_directory / "new"),
    ]
    print_table(
        f"An update in {result.seconds:.0f} s, searching texts that the old version embedded",
        header,
        rows,
    )
    for word in [entry.word for entry in new.words(limit=len(new)) if entry.word not in old][
        :120:8
    ]:
        print(
            f"- {word}: {', '.join(neighbor.word for neighbor in new.neighbors(word, 6, skip_variants=True))}"
        )


def monitor_command(*command: object) -> tuple[float, float]:
    """Run `command`, and return its seconds and its peak private memory in MB."""
    started, peak = time.perf_counter(), 0.0
    with psutil.Popen(list(map(str, command)), stdout=DEVNULL, stderr=DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, get_private_megabytes(process))
            time.sleep(0.05)
    assert process.returncode == 0, f"{command} failed"
    return time.perf_counter() - started, peak


def measure_corpus_sizes(work_directory: Path) -> Iterator[list[object]]:
    wiki = get_data_path("corpus/wiki-en.tokens.txt")
    cases = {
        "17M": ([wiki], []),
        "170M, a growing vocabulary": ([generate_corpus(10, work_directory / "grown.txt")], []),
        "170M, the same vocabulary": ([wiki] * 10, ["--min-count", 50]),
    }
    for name, (files, flags) in cases.items():
        model_directory = work_directory / name
        seconds, peak = monitor_command(
            *FIRTH_COMMAND,
            "train",
            *files,
            "-o",
            model_directory,
            "--dim",
            100,
            "--epochs",
            1,
            *flags,
        )
        yield [name, f"{len(firth.load(model_directory)):,}", seconds, round(peak)]


def benchmark_text(_: argparse.Namespace, work_directory: Path) -> None:
    print_table(
        "One epoch at 100 dimensions",
        ["Tokens", "Words", "Seconds", "Private MB"],
        measure_corpus_sizes(work_directory),
    )


def measure_large_model(words: int, work_directory: Path) -> Iterator[list[object]]:
    file, model_directory = (
        generate_vectors("web-343k.bin", words, work_directory / "grown.bin"),
        work_directory / "grown",
    )
    seconds, peak = monitor_command(*FIRTH_COMMAND, "import", file, "-o", model_directory)
    size = file.stat().st_size / 1e6
    yield [
        "Import, with subwords and index",
        f"{seconds:.0f} s, {peak:,.0f} MB private for {size:,.0f} MB",
    ]
    traffic, command = (
        TrafficGenerator(firth.load(model_directory)),
        [*FIRTH_COMMAND, "serve", model_directory, "--port"],
    )
    requests, started = (
        build_paths("neighbors", traffic.sample_queries("neighbors", 20_000)),
        time.perf_counter(),
    )
    with start_server(command, work_directory) as server:
        yield ["From the command to /readyz", f"{time.perf_counter() - started:.1f} s"]
        for route in ("neighbors", "analogy"):
            measured_recall = measure_recall(
                server, traffic.model, route, traffic.sample_queries(route, RECALL_QUERIES)
            )
            yield [f"Recall@10, {route}", f"{measured_recall:.3f}"]
        firth_rate = server.run_load(requests, 10).rate
        analogies = server.run_load(
            build_paths("analogy", traffic.sample_queries("analogy", 2000)), 5
        ).rate
        yield ["Analogies, requests per second", round(analogies)]
    with start_server(
        [*command[:-1], "--workers", 2, "--port"], work_directory, pinned=False
    ) as server:
        time.sleep(5)
        server.run_load(requests, 5)
        largest = max(map(get_private_megabytes, server.process.children()))
        index = (model_directory / "1/index.faiss").stat().st_size / 1e6
        yield [
            "Private memory of each of two workers",
            f"{largest:.0f} MB, of which the index is {index:.0f}",
        ]
    with start_server([*build_peer_command("serve"), "gensim", file], work_directory) as server:
        peer_rate = server.run_load(requests, 30).rate
    yield [
        "Neighbors, requests per second",
        f"{firth_rate:,.0f}; gensim {peer_rate:.1f}; **{firth_rate / peer_rate:.0f}x**",
    ]


def benchmark_vectors(arguments: argparse.Namespace, work_directory: Path) -> None:
    print_table(
        f"{arguments.words:,} x 300, synthetic",
        ["Measure", "Result"],
        measure_large_model(arguments.words, work_directory),
    )


def main() -> None:
    parts = {
        "update": benchmark_update,
        "text": benchmark_text,
        "vectors": benchmark_vectors,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="by default, all")
    parser.add_argument("--model", type=Path, help="to update; by default, wiki-en.txt is trained")
    parser.add_argument("--words", type=int, default=3_000_000)
    arguments = parser.parse_args()
    for name in arguments.part or parts:
        with open_workspace() as work_directory:
            parts[name](arguments, work_directory)


if __name__ == "__main__":
    main()
