"""Compare Ray workers on this machine with one process on the same cores."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks import quality
from benchmarks.corpora import add_corpus_arguments, write_corpus
from benchmarks.harness import FIRTH_COMMAND, open_workspace, print_table, run_command
from benchmarks.peers.train import FLAGS
from benchmarks.training import METHODS, warm_up

MERGE_HEADERS = ["Merges", "MB sent", "MB received", "Merge, s"]


def read_merge_cells(model_directory: Path) -> list[object]:
    """Return the cells of `MERGE_HEADERS`. All but the first are for one merge and one worker."""
    details = json.loads((model_directory / "1/manifest.json").read_text())["details"]
    if not (cluster := details.get("cluster")):
        return [""] * len(MERGE_HEADERS)
    megabytes = (round(cluster[name] / 1e6) for name in ("bytes_sent", "bytes_received"))
    return [cluster["merges"], *megabytes, f"{cluster['merging_seconds']:.2f}"]


def measure_runs(corpus: Path, arguments: argparse.Namespace) -> Iterator[list[object]]:
    _, learning_rate, method_flags = METHODS[arguments.method]
    for worker_count in arguments.workers:
        model = corpus.with_name(f"workers-{worker_count}")
        flags = [*FLAGS, *method_flags, "--dim", arguments.dim, "--lr", learning_rate]
        flags += ["--cluster", "local", "--workers", worker_count] if worker_count else []
        run = run_command(*FIRTH_COMMAND, "train", corpus, "-o", model, *flags)
        yield [
            f"{worker_count} workers" if worker_count else "One process",
            run.seconds,
            *read_merge_cells(model),
            *quality.score_model(model, arguments.language),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--method", choices=METHODS, default="skipgram")
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument(
        "--workers", type=int, nargs="+", default=[0, 2, 8], help="0 is one process, without Ray"
    )
    arguments = parser.parse_args()
    with open_workspace() as work_directory:
        warm_up(work_directory)
        corpus, _, token_count = write_corpus(arguments.language, arguments.tokens, work_directory)
        print_table(
            f"{arguments.method}, {token_count:,} tokens ({arguments.language})",
            ["Run", "Seconds", *MERGE_HEADERS, *quality.HEADERS[arguments.language]],
            measure_runs(corpus, arguments),
        )


if __name__ == "__main__":
    main()
