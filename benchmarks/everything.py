"""Time every feature through each interface, on a tiny and a large input that nothing was tuned on.

A cell is Firth's time and, where a peer does the same job, Firth's speedup over it.
Each table of queries starts with a baseline: the cheapest query through each interface.
"""

import argparse
import gzip
import json
import os
from collections.abc import Iterator
from pathlib import Path

import firth_trainer
from benchmarks.harness import (
    FIRTH_COMMAND,
    build_peer_command,
    get_data_path,
    get_peer_python,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.interfaces import format_memory, print_query_table
from benchmarks.peers.train import FLAGS
from benchmarks.synthetic import generate_vectors
from firth_trainer.runtime.threads import count_usable_cores

# Words, dimensions, and a corpus.
SIZES = {"tiny": (2000, 50, "valid"), "large": (250_000, 300, "train")}
PARTS = ("commands", "training", "queries")


def compare_commands(
    name: str, firth_arguments: list[object], peer_command: list[object] | None = None
) -> list[object]:
    firth_run, peer_run = (
        run_command(*FIRTH_COMMAND, *firth_arguments),
        peer_command and run_command(*peer_command),
    )
    return [
        name,
        f"{firth_run.seconds:.1f}"
        + (f" ({peer_run.seconds / firth_run.seconds:.1f}x)" if peer_run else ""),
        format_memory(firth_run, peer_run),
    ]


def list_part_arguments(corpus: Path) -> list[list[object]]:
    return [
        ["affect", get_data_path("eval/en/Ratings_Warriner_et_al.csv")],
        ["wordnet"],
        ["lm", corpus],
    ]


def measure_model_commands(
    file: Path, model_directory: Path, gensim_file: Path, corpus: Path
) -> Iterator[list[object]]:
    gensim, work_directory = [*build_peer_command("answer"), gensim_file], model_directory.parent
    questions = get_data_path("eval/en/questions-words.txt")
    copied = run_command("dd", f"if={file}", f"of={work_directory / 'copy'}", "bs=1M", "conv=fsync")
    yield ["baseline for writing: copying the vectors, and syncing", copied.seconds, ""]
    yield compare_commands("--help", ["--help"], [get_peer_python(), "-c", "import gensim"])
    yield compare_commands(
        "import, with an index",
        ["import", file, "-o", model_directory, "--subwords", "off"],
        [*gensim, "import", file],
    )
    yield compare_commands(
        "import, against gensim and then HNSW",
        ["import", file, "-o", model_directory, "--subwords", "off"],
        [*gensim, "index", file],
    )
    yield compare_commands("import, with subwords too", ["import", file, "-o", model_directory])
    for format, name in (("word2vec", "out.bin"), ("word2vec-text", "out.txt")):
        yield compare_commands(
            f"export {format}",
            ["export", model_directory, work_directory / name, "--format", format],
            [*gensim, "export", work_directory / f"peer-{name}"],
        )
    yield compare_commands(
        "import text",
        ["import", work_directory / "out.txt", "-o", work_directory / "text", "--subwords", "off"],
        [*gensim, "import", work_directory / "out.txt"],
    )
    for format in ("fasttext", "projector"):
        yield compare_commands(
            f"export {format}",
            ["export", model_directory, work_directory / format, "--format", format],
        )
    yield compare_commands(
        "evaluate",
        ["evaluate", model_directory, "--set", questions, "--max-rank", 30_000],
        [*gensim, "evaluate", questions],
    )
    for part, *inputs in list_part_arguments(corpus):
        yield compare_commands(f"add {part}", ["add", part, model_directory, *inputs])
    yield compare_commands("refine", ["refine", model_directory, "-o", work_directory / "refined"])
    yield compare_commands(
        "synonyms", ["synonyms", model_directory, "-o", work_directory / "synonyms.csv"]
    )
    yield compare_commands("info --verify", ["info", model_directory, "--verify"])


def measure_training(corpus: Path, work_directory: Path) -> Iterator[list[object]]:
    (zipped := work_directory / "corpus.txt.gz").write_bytes(gzip.compress(corpus.read_bytes()))
    lines = (json.dumps({"text": line}) for line in corpus.read_text().splitlines())
    (records := work_directory / "corpus.jsonl").write_text("\n".join(lines))
    for i, (method, dim, file) in enumerate(
        [("skipgram", 50, corpus), ("skipgram", 50, zipped), ("skipgram", 50, records)]
        + [(method, 300, corpus) for method in ("skipgram", "cbow", "subwords")]
    ):
        flags = [] if method == "subwords" else ["--method", method, "--subwords", "off"]
        flags += ["--dim", dim, "--lr", 0.05, *FLAGS]
        firth_arguments = ["train", file, "-o", work_directory / f"trained{i}", *flags]
        peer_command = [
            *build_peer_command("train"),
            method,
            file,
            work_directory / "peer.bin",
            dim,
            0.05,
            count_usable_cores(),
        ]
        yield compare_commands(
            f"train {method}, {dim} dimensions, {file.suffix}", firth_arguments, peer_command
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", action="append", choices=SIZES, help="by default, both")
    parser.add_argument("--part", action="append", choices=PARTS, help="by default, all")
    arguments = parser.parse_args()
    parts = arguments.part or PARTS
    os.environ["NLTK_DATA"] = str(get_data_path("pretrained/nltk_data"))
    for size in arguments.size or SIZES:
        word_count, dim, part = SIZES[size]
        with open_workspace() as work_directory:
            file = generate_vectors(
                "googlenews-44k.txt", word_count, work_directory / "vectors.bin", dim
            )
            corpus, model_directory, gensim_file = (
                get_data_path(f"eval/lm/ptb.{part}.txt"),
                work_directory / size,
                work_directory / "vectors.kv",
            )
            header = ["Command", "Seconds", "Peak MB (peer's)"]
            firth_trainer.train(corpus, work_directory / "compiled", dim=8, epochs=1)
            if "commands" in parts:
                print_table(
                    f"{word_count:,} x {dim}",
                    header,
                    measure_model_commands(file, model_directory, gensim_file, corpus),
                )
            elif "queries" in parts:
                run_command(*build_peer_command("answer"), gensim_file, "import", file)
                firth_trainer.import_vectors(file, model_directory).export(
                    work_directory / "fasttext", "fasttext"
                )
                for name, *inputs in list_part_arguments(corpus):
                    run_command(*FIRTH_COMMAND, "add", name, model_directory, *inputs)
            if "training" in parts:
                print_table(corpus.name, header, measure_training(corpus, work_directory))
            if "queries" in parts:
                print_query_table(
                    f"{word_count:,} x {dim}, milliseconds",
                    model_directory,
                    gensim_file,
                    work_directory / "fasttext",
                )


if __name__ == "__main__":
    main()
