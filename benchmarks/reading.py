"""The speed and peak memory of turning each corpus format into text, at two sizes."""

import argparse
import csv
import html
import json
import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import batched
from pathlib import Path

from benchmarks.harness import get_data_path, open_workspace, print_table, run_command

SIZES_IN_MEGABYTES = (3, 30)
# The text before the first paragraph, each paragraph's form, and the text after the last.
TEMPLATES = {
    "plain.txt": ("", "{}\n".format, ""),
    "lines.jsonl": ("", lambda text: json.dumps({"id": 1, "text": text}) + "\n", ""),
    "array.json": ("[", lambda text: json.dumps({"id": 1, "text": text}, indent=1) + ",", "{}]"),
    "page.html": ("<html>", lambda text: f'<div class="a"><p>{html.escape(text)}</p></div>\n', ""),
    "wiki_00": ("", '<doc id="1" title="a">\n{}\n</doc>\n'.format, ""),
    "film.srt": (
        "",
        lambda text: "".join(
            f"1\n00:00:01,000 --> 00:00:02,000\n{' '.join(words)}\n\n"
            for words in batched(text.split(), 8, strict=False)
        ),
        "",
    ),
    "ner.conll": ("", lambda text: "".join(f"{word} NN O\n" for word in text.split()) + "\n", ""),
}
FILE_NAMES = [*TEMPLATES, "table.csv", "table.parquet", "files.tar.gz", "groups.csv"]


def iterate_paragraphs(byte_count: int) -> Iterator[str]:
    with get_data_path("corpus/wiki-en.txt").open(encoding="utf-8") as file:
        yield from map(str.strip, file.readlines(byte_count))


def write_sample(path: Path, byte_count: int) -> int:
    """Write about `byte_count` bytes in the format of `path`, and return the size before compression."""
    paragraphs = iterate_paragraphs(byte_count)
    if path.suffix == ".parquet":
        from arro3.core import Array, DataType, Table
        from arro3.io import write_parquet

        table = Table.from_pydict({"text": Array(list(paragraphs), DataType.string())})
        write_parquet(table, path, compression="snappy")
        return byte_count
    if path.suffix == ".gz":
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for index, batch in enumerate(batched(paragraphs, 10, strict=False)):
                (member := path.with_name("member")).write_text("\n".join(batch), "utf-8")
                archive.add(member, f"{index}.txt")
        return byte_count
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.name == "groups.csv":
            row_count = byte_count // 14
            file.write("invoice,item\n")
            file.writelines(
                f"{i * 7919 % (row_count // 20):06},{i % 99_991:06}\n" for i in range(row_count)
            )
        elif path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *enumerate(paragraphs)])
        else:
            prefix, format_paragraph, suffix = TEMPLATES[path.name]
            size = file.write(prefix)
            while size < byte_count and (paragraph := next(paragraphs, None)) is not None:
                size += file.write(format_paragraph(paragraph))
            file.write(suffix)
    return path.stat().st_size


def time_reading(path: Path) -> float:
    from firth_trainer.readers.corpus import read_sources
    from firth_trainer.readers.sources import open_sources
    from firth_trainer.runtime.progress import ignore_progress
    from firth_trainer.settings import GroupingSettings

    settings = GroupingSettings(group_by="invoice" if path.name == "groups.csv" else None)
    started = time.perf_counter()
    with ExitStack() as stack:
        for _ in read_sources(open_sources(path, stack), settings, ignore_progress, path.parent):
            pass
    return time.perf_counter() - started


def measure_row(path: Path) -> list[object]:
    row: list[object] = [f"`{path.name}`"]
    for megabytes in SIZES_IN_MEGABYTES:
        byte_count = write_sample(path, megabytes * 10**6)
        result = run_command(sys.executable, "-m", "benchmarks.reading", "--read", path)
        row += [round(byte_count / 1e6 / float(result.output)), round(result.megabytes)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", action="append", choices=FILE_NAMES, help="by default, all")
    parser.add_argument("--read", type=Path, help="only print the seconds that this file takes")
    arguments = parser.parse_args()
    if arguments.read:
        print(time_reading(arguments.read))
        return
    header = [f"{size} MB: {unit}" for size in SIZES_IN_MEGABYTES for unit in ("MB/s", "peak MB")]
    with open_workspace() as workspace:
        rows = (measure_row(workspace / name) for name in arguments.file or FILE_NAMES)
        print_table("Reading", ["File", *header], rows)


if __name__ == "__main__":
    main()
