"""Measure the speed and memory of reading each kind of vector file, at one size and ten times that."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import open_workspace, print_table
from benchmarks.importing import run_isolated, time_import
from firth.formats import word2vec

DIM, ROW_COUNTS = 300, (4_000, 40_000)


def write_files(directory: Path, row_count: int) -> Iterator[tuple[str, Path, Path | None]]:
    """Yield the name, path and word list of each kind of file, all with the same vectors."""
    matrix = np.random.default_rng(0).standard_normal((row_count, DIM), np.float32)
    words, path = [b"w%d" % i for i in range(row_count)], directory / "vectors"
    (words_path := directory / "words").write_bytes(b"\n".join(words))

    for name, suffix in (("word2vec binary", b""), ("The same, every key with a space", b" york")):
        rows = (b"%s%s %s" % (w, suffix, v.tobytes()) for w, v in zip(words, matrix, strict=True))
        path.write_bytes(b"%d %d\n" % matrix.shape + b"".join(rows))
        yield name, path, None
    with path.open("wb") as file:
        np.save(file, matrix)
    yield "`.npy`", path, words_path
    tensor = {"dtype": "F32", "shape": matrix.shape, "data_offsets": [0, matrix.nbytes]}
    header = json.dumps({"embeddings": tensor}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + matrix.tobytes())
    yield "safetensors", path, words_path

    lines = word2vec.format_rows(matrix, b",")
    path.write_bytes(b"\n".join(lines).replace(b",", b"\t") + b"\n")
    yield "Text matrix", path, words_path
    header = b"word," + b",".join(b"%d" % i for i in range(DIM)) + b"\n"
    for name, template in (("CSV", b"%s,%s\n"), ("CSV with quoted keys", b'"%s",%s\n')):
        path.write_bytes(
            header + b"".join(template % row for row in zip(words, lines, strict=True))
        )
        yield name, path, None


def main() -> None:
    results: dict[str, list[str]] = {}
    with open_workspace() as directory:
        for row_count in ROW_COUNTS:
            for name, path, words in write_files(directory, row_count):
                model_directory = directory / f"model-{row_count}"
                stages, peak = run_isolated(time_import, path, model_directory, "off", words)
                speed = path.stat().st_size / 1e6 / stages["Reading"]
                results.setdefault(name, []).extend([f"{speed:.0f}", f"{peak:.0f}"])
    columns = [f"{count:,} rows: {unit}" for count in ROW_COUNTS for unit in ("MB/s", "peak MB")]
    print_table(
        f"{DIM} dimensions", ["File", *columns], ([name, *row] for name, row in results.items())
    )


if __name__ == "__main__":
    main()
