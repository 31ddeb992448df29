"""Time training from a text file to a saved model: Firth, gensim, fastText and word2vec programs."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks import quality
from benchmarks.corpora import add_corpus_arguments, write_corpus
from benchmarks.harness import (
    FIRTH_COMMAND,
    CommandResult,
    build_peer_command,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.peers.train import FLAGS, SETTINGS
from firth_trainer.kernels.simd_ir import LANES
from firth_trainer.runtime.threads import count_usable_cores

# For each method: its peer, its learning rate and Firth's flags.
METHODS = {
    "skipgram": ("gensim", 0.025, ["--subwords", "off"]),
    "subwords": ("fastText", 0.05, []),
    "cbow": ("gensim", 0.05, ["--subwords", "off", "--method", "cbow"]),
}
INSTRUCTION_SETS = {16: "AVX-512", 8: "AVX2", 4: "128-bit SIMD"}
# Restricts Numba, FAISS and OpenBLAS, which does gensim's arithmetic. Compile other peers for AVX2.
AVX2_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2",
    "FAISS_OPT_LEVEL": "AVX2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def _build_word2vec_flags(
    method: str, corpus: Path, output: Path, arguments: argparse.Namespace
) -> list[object]:
    flags = {
        "train": corpus,
        "output": output,
        "size": arguments.dim,
        "alpha": METHODS[method][1],
        "cbow": int(method == "cbow"),
        "threads": count_usable_cores(),
        "binary": 1,
        "hs": 0,
        "iter": arguments.epochs,
        "negative": SETTINGS["negatives"],
        **{name: SETTINGS[name] for name in ("window", "sample", "min-count")},
    }
    return [argument for name, value in flags.items() for argument in (f"-{name}", value)]


def measure_method(
    method: str, raw: Path, tokens: Path, arguments: argparse.Namespace
) -> Iterator[list[object]]:
    """Yield the rows of the peer, of any other programs, and of Firth without and with post-processing."""
    peer_name, learning_rate, flags = METHODS[method]
    dim, epochs, language = arguments.dim, arguments.epochs, arguments.language
    vectors = raw.with_name(f"{peer_name}-{method}.bin")
    peer_settings = dim, learning_rate, count_usable_cores(), epochs
    peer_run = run_command(*build_peer_command("train"), method, tokens, vectors, *peer_settings)

    def format_row(name: str, run: CommandResult, scores: list[object]) -> list[object]:
        speedup = f"{peer_run.seconds / run.seconds:.1f}x"
        return [f"{method}: {name}", run.seconds, speedup, round(run.megabytes), *scores]

    yield format_row(peer_name, peer_run, quality.score_vector_file(vectors, language))
    for program in arguments.word2vec if method != "subwords" else ():
        vectors = raw.with_name(f"{program.name}-{method}.bin")
        run = run_command(
            program.absolute(), *_build_word2vec_flags(method, tokens, vectors, arguments)
        )
        yield format_row(program.name, run, quality.score_vector_file(vectors, language))
    flags = [*FLAGS, *flags, "--dim", dim, "--lr", learning_rate, "--epochs", epochs]
    for name, polish in (("Firth, `--no-polish`", "--no-polish"), ("Firth", "--polish")):
        model = raw.with_name(f"firth-{method}{polish}")
        run = run_command(*FIRTH_COMMAND, "train", raw, "-o", model, *flags, polish)
        yield format_row(name, run, quality.score_model(model, language))


def warm_up(work_directory: Path) -> None:
    """Compile the kernels, which happens once for an installation and is not timed."""
    corpus = write_corpus("en", 3000, work_directory)[0]
    run_command(*FIRTH_COMMAND, "train", corpus, "-o", work_directory / "warm-up", *FLAGS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--method", action="append", choices=METHODS, help="by default, all")
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=SETTINGS["epochs"])
    parser.add_argument(
        "--word2vec", action="append", type=Path, default=[], help="a program with word2vec's flags"
    )
    parser.add_argument("--avx2", action="store_true", help="do not use AVX-512")
    parser.add_argument("--keep", type=Path, help="a new directory in which to keep the models")
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ |= AVX2_ENVIRONMENT
    with open_workspace(arguments.keep) as work_directory:
        warm_up(work_directory)
        raw, tokens, count = write_corpus(arguments.language, arguments.tokens, work_directory)
        print_table(
            f"{count:,} tokens ({arguments.language}), {arguments.dim} dimensions,"
            f" {arguments.epochs} epochs, {INSTRUCTION_SETS[8 if arguments.avx2 else LANES]}",
            ["System", "Seconds", "Speed", "Peak MB", *quality.HEADERS[arguments.language]],
            (
                row
                for method in arguments.method or METHODS
                for row in measure_method(method, raw, tokens, arguments)
            ),
        )


if __name__ == "__main__":
    main()
