"""The corpora of the training benchmarks, and the options that choose one."""

import argparse
import re
from pathlib import Path

from benchmarks.harness import get_data_path


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", choices=("en", "de"), default="en")
    parser.add_argument(
        "--tokens", type=float, default=float("inf"), help="truncate the corpus, as in 3e6"
    )


def write_corpus(language: str, max_tokens: float, work_directory: Path) -> tuple[Path, Path, int]:
    """Write Wikipedia's first lines as raw text and as tokens. Return both paths and the token count.

    Firth reads the raw text. The peers only split at spaces, so they get the tokens.
    """
    raw_path, tokens_path, token_count = (
        work_directory / "raw.txt",
        work_directory / "tokens.txt",
        0,
    )
    with (
        get_data_path(f"corpus/wiki-{language}.txt").open(encoding="utf-8") as source,
        raw_path.open("w", encoding="utf-8") as raw_file,
        tokens_path.open("w", encoding="utf-8") as tokens_file,
    ):
        for line in source:
            tokens = re.findall(r"[^\W_]+", line.lower())
            raw_file.write(line)
            tokens_file.write(" ".join(tokens) + "\n")
            token_count += len(tokens)
            if token_count >= max_tokens:
                break
    return raw_path, tokens_path, token_count
