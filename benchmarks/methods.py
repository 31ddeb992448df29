"""Benchmark each method's defaults, GloVe against Stanford's, and evaluation against gensim's."""

import argparse
import re
import subprocess
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import firth
import firth_trainer
from benchmarks import quality
from benchmarks.corpora import add_corpus_arguments, write_corpus
from benchmarks.harness import (
    FIRTH_COMMAND,
    call_peer,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.peers.timing import time_call
from firth_trainer.runtime.threads import count_usable_cores

METHODS = ("skipgram", "cbow", "glove", "svd", "counts")
GLOVE = {"dim": 100, "window": 10, "epochs": 15}


def measure_methods(
    names: list[str], corpus: Path, language: str, work_directory: Path
) -> Iterator[list[object]]:
    for name in names:
        model = work_directory / name
        result = run_command(*FIRTH_COMMAND, "train", corpus, "-o", model, "--method", name)
        yield [name, result.seconds, round(result.megabytes), *quality.score_model(model, language)]


def train_stanford_glove(programs: Path, corpus: Path, work_directory: Path, epochs: int) -> float:
    """Train with Stanford's GloVe, and return the seconds per epoch from its log's timestamps."""

    def run_step(name: str, flags: str, source: Path, target: str) -> str:
        with source.open("rb") as stdin, (work_directory / target).open("wb") as stdout:
            command = [programs / name, *flags.split()]
            result = subprocess.run(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                cwd=work_directory,
                check=True,
            )
        return result.stderr.decode(errors="replace")

    run_step("vocab_count", "-min-count 5", corpus, "vocab")
    run_step(
        "cooccur", f"-memory 4 -vocab-file vocab -window-size {GLOVE['window']}", corpus, "pairs"
    )
    run_step("shuffle", "-memory 4", work_directory / "pairs", "shuffled")
    flags = f"-threads {count_usable_cores()} -x-max 10 -iter {epochs} -vector-size {GLOVE['dim']}"
    log = run_step(
        "glove",
        f"-save-file stanford -input-file shuffled -vocab-file vocab {flags}",
        corpus,
        "log",
    )
    ends = [
        datetime.strptime(text, "%m/%d/%y - %I:%M.%S%p")
        for text in re.findall(r"(\S+ - \S+), iter", log)
    ]
    return (ends[-1] - ends[0]).total_seconds() / (len(ends) - 1)


def measure_glove(programs: Path, work_directory: Path, epochs: int) -> Iterator[list[object]]:
    corpus, times = get_data_path("corpus/wiki-en.tokens.txt"), []

    def record_progress(status) -> None:
        times.extend([time.perf_counter()] * (status.stage == "Training"))

    started = time.perf_counter()
    firth_trainer.train(
        corpus,
        work_directory / "firth-glove",
        method="glove",
        subwords="off",
        progress=record_progress,
        **GLOVE,
    )
    total_seconds, firth_seconds = (
        time.perf_counter() - started,
        (times[-1] - times[0]) / GLOVE["epochs"],
    )
    yield [
        f"Firth, {GLOVE['epochs']} epochs",
        f"{firth_seconds:.2f}",
        "",
        total_seconds,
        *quality.score_model(work_directory / "firth-glove"),
    ]
    started = time.perf_counter()
    peer_seconds = train_stanford_glove(programs, corpus, work_directory, epochs)
    total_seconds = time.perf_counter() - started
    yield [
        f"Stanford, {epochs} epochs",
        peer_seconds,
        f"{peer_seconds / firth_seconds:.1f}x",
        total_seconds,
        *quality.score_vector_file(work_directory / "stanford.txt"),
    ]


def measure_evaluation(model: Path, work_directory: Path) -> Iterator[list[object]]:
    firth.load(model).export(work_directory / "exported.bin", "word2vec", force=True)
    questions = get_data_path("eval/en/questions-words.txt")
    firth_trainer.evaluate(model, questions, max_rank=100)
    for max_rank in (3000, quality.ANALOGY_MAX_RANK):
        results, firth_seconds = time_call(
            firth_trainer.evaluate, model, questions, max_rank=max_rank
        )
        peer_score, peer_seconds = call_peer(
            "time_analogies", work_directory / "exported.bin", questions, max_rank
        )
        yield [
            f"{max_rank:,}",
            f"{firth_seconds:.2f}",
            peer_seconds,
            f"{peer_seconds / firth_seconds:.0f}x",
            f"{results[0].score:.2f}",
            f"{peer_score:.2f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--evaluation", action="store_true", help="also time scoring analogies")
    parser.add_argument("--method", action="append", choices=METHODS, help="by default, all")
    parser.add_argument(
        "--glove",
        type=Path,
        help="the directory of Stanford's vocab_count, cooccur, shuffle and glove",
    )
    parser.add_argument(
        "--glove-epochs",
        type=int,
        default=GLOVE["epochs"],
        help="for Stanford's; two give its speed",
    )
    arguments = parser.parse_args()
    names, language = arguments.method or list(METHODS), arguments.language
    with open_workspace() as work_directory:
        corpus, _, token_count = write_corpus(language, arguments.tokens, work_directory)
        print_table(
            f"{token_count:,} tokens ({language})",
            ["Method", "Seconds", "Peak MB", *quality.HEADERS[language]],
            measure_methods(names, corpus, language, work_directory),
        )
        if arguments.evaluation:
            print_table(
                "Scoring analogies",
                ["Words", "Firth, s", "gensim, s", "Ratio", "Firth's score", "gensim's score"],
                measure_evaluation(work_directory / names[0], work_directory),
            )
        if arguments.glove:
            header = ["GloVe", "Seconds per epoch", "Firth is faster by", "Total seconds"]
            print_table(
                "GloVe",
                header + quality.HEADERS["en"],
                measure_glove(arguments.glove.absolute(), work_directory, arguments.glove_epochs),
            )


if __name__ == "__main__":
    main()
