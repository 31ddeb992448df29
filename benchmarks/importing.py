"""Time importing vector files and opening the result, against gensim. Module imports are not timed."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

import firth
import firth_trainer
from benchmarks.harness import FIRTH_COMMAND, call_peer, get_data_path, open_workspace, print_table
from benchmarks.load import get_private_megabytes, start_server

FILES = ("googlenews-44k.txt", "web-343k.bin")
REPEATS = 3


def run_isolated(function: Callable, *arguments: object):
    """Call `function` in a new process, so that measurements share no state."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def time_import(
    path: Path, model_directory: Path, subwords: str, words: Path | None = None
) -> tuple[dict[str, float], float]:
    """Return the seconds of each stage, and the peak private memory before indexing."""
    convert, stage_starts, peak = firth_trainer.import_vectors, {}, [0.0]

    def sample_memory() -> None:
        while "Indexing" not in stage_starts:
            peak[0] = max(peak[0], get_private_megabytes(psutil.Process()))
            time.sleep(0.02)

    threading.Thread(target=sample_memory, daemon=True).start()
    stage_starts["Reading"] = time.perf_counter()
    convert(
        path,
        model_directory,
        subwords=subwords,
        words=words,
        progress=lambda s: stage_starts.setdefault(s.stage, time.perf_counter()),
    )
    ends = [*stage_starts.values(), time.perf_counter()][1:]
    return {
        stage: end - start for (stage, start), end in zip(stage_starts.items(), ends, strict=True)
    }, peak[0]


def time_first_query(model_directory: Path) -> float:
    import faiss  # noqa: F401

    started = time.perf_counter()
    firth.load(model_directory).neighbors("king")
    return time.perf_counter() - started


def measure_imports(work_directory: Path) -> Iterator[list[object]]:
    for name in FILES:
        path, model_directory = (
            get_data_path(f"pretrained/{name}"),
            work_directory / Path(name).stem,
        )
        peer_seconds = min(call_peer("time_loading", path) for _ in range(REPEATS))
        runs = [run_isolated(time_import, path, model_directory, "off") for _ in range(REPEATS)]
        # Conversion is all but the index: reading, writing, checksums and syncing.
        firth_seconds = min(stages["Reading"] + stages["Publishing"] for stages, _ in runs)
        stages, _ = run_isolated(time_import, path, model_directory, "3-6")
        open_seconds, model = (
            min(run_isolated(time_first_query, model_directory) for _ in range(REPEATS)),
            firth.load(model_directory),
        )
        size = 4 * len(model) * model.dim / 1e6
        yield [
            name,
            f"{peer_seconds:.2f}",
            f"{firth_seconds:.2f}; **{peer_seconds / firth_seconds:.1f}x**",
            f"{max(peak for _, peak in runs) / size:.2f}x",
            stages["Fitting subwords"],
            stages["Indexing"],
            f"{open_seconds:.3f}; 1/{peer_seconds / open_seconds:.0f}",
        ]


def check_answers(work_directory: Path) -> None:
    pair = {"a": "cherry", "b": "strawberry"}
    analogies = [{"a": "apple", "b": "tree", "c": "grape"}, {"a": "man", "b": "king", "c": "woman"}]
    queries = [("similarity", pair), *(("analogy", query) for query in analogies)]
    expected, *rankings = call_peer(
        "answer_queries", get_data_path("pretrained/web-343k.bin"), queries
    )
    with start_server(
        [*FIRTH_COMMAND, "serve", work_directory / "web-343k", "--port"], work_directory
    ) as server:
        similarity = server.http.get("/v1/similarity", params=pair).json()["similarity"]
        print(f"\ncherry / strawberry: {similarity:.6f}; gensim {expected:.6f}")
        for query, ranking in zip(analogies, rankings, strict=True):
            results = server.http.get("/v1/analogy", params=query).json()["results"]
            words = [result["word"] for result in results]
            matches = words == [word for word, _ in ranking]
            label = "{b} - {a} + {c}".format_map(query)
            print(f"{label}: {', '.join(words[:3])}; top 10 equal to gensim's: {matches}")
    rare_words_file = get_data_path("eval/en/EN-RW-STANFORD.txt")
    for coverage in (0, 0.4):
        (result,) = firth_trainer.evaluate(
            work_directory / "googlenews-44k",
            rare_words_file,
            oov="subwords",
            min_coverage=coverage,
        )
        print(
            f"Rare Words at min_coverage {coverage}: {result.score:.1f} on {result.covered} pairs"
        )


def main() -> None:
    header = [
        "File",
        "gensim load",
        "Conversion",
        "Private memory / vectors",
        "Subword fit",
        "Index",
        "Open and answer",
    ]
    with open_workspace() as work_directory:
        print_table(f"Seconds, the best of {REPEATS}", header, measure_imports(work_directory))
        check_answers(work_directory)


if __name__ == "__main__":
    main()
