"""Measure the accuracy of senses, affect, refining and synonyms, and the latency of their routes."""

import argparse
import csv
import os
import re
import string
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import firth
import firth_trainer
from benchmarks.harness import FIRTH_COMMAND, get_data_path, open_workspace, print_table
from benchmarks.load import start_server, wait_for_load
from benchmarks.serving import TrafficGenerator, build_paths
from firth.queries import QUERIES
from firth.queries.senses import MAX_CONTEXT_LENGTH

PAIR_COUNT, RANK_RANGE, SENTENCES_PER_WORD = 100, (500, 5000), 40
# A sense matches a word if this many of its 10 words are among that word's 100 nearest neighbours.
MIN_SHARED_WORDS = 3
ROUTES = ("projection", "senses", "field", "axis", "affect", "relations")


def sample_unrelated_pairs(model: firth.Model) -> dict[str, tuple[str, str]]:
    """Return unrelated word pairs, keyed by random pseudo-words whose spelling carries no signal."""
    random = np.random.default_rng(0)
    entries = model.words(offset=RANK_RANGE[0], limit=RANK_RANGE[1] - RANK_RANGE[0])
    words = random.permutation(
        [e.word for e in entries if re.fullmatch("[a-z]{3,}", e.word)]
    ).tolist()
    pairs = [
        pair for pair in zip(words[::2], words[1::2], strict=False) if model.similarity(*pair) < 0.1
    ]
    return {
        "".join(random.choice(list(string.ascii_lowercase), 9)): pair for pair in pairs[:PAIR_COUNT]
    }


def write_merged_corpus(pairs: dict[str, tuple[str, str]], path: Path) -> dict[str, list[str]]:
    """Write the corpus with each pair merged into its pseudo-word; return held-out sentences by word."""
    names = {word: name for name, pair in pairs.items() for word in pair}
    held_out: dict[str, list[str]] = {word: [] for word in names}
    word = re.compile(r"(?<![\w'’-])[a-z]+(?![\w'’-])")
    with path.open("w", encoding="utf-8") as file:
        for i, line in enumerate(
            get_data_path("corpus/wiki-en.txt").read_text("utf-8").lower().splitlines()
        ):
            if i % 25:
                file.write(word.sub(lambda match: names.get(match[0], match[0]), line) + "\n")
                continue
            for sentence in re.split(r"(?<=[.!?]) ", line):
                for matched_word in names.keys() & word.findall(sentence):
                    held_out[matched_word].append(
                        word.sub(lambda match: names.get(match[0], match[0]), sentence)[
                            :MAX_CONTEXT_LENGTH
                        ]
                    )
    return held_out


def score_senses(
    base_model: firth.Model, merged: firth.Model, pairs: dict, held_out: dict[str, list[str]]
) -> list[list[object]]:
    recovered, correct = [], []
    for name, pair in pairs.items():
        neighbor_sets = [
            {neighbor.word for neighbor in base_model.neighbors(word, 100)} for word in pair
        ]
        shared = [
            [len(neighbors & {w for w, _ in sense}) for neighbors in neighbor_sets]
            for sense in merged.senses(name).senses
        ]
        meanings = [
            pair[np.argmax(counts)] if max(counts) >= MIN_SHARED_WORDS else None
            for counts in shared
        ]
        recovered.append(set(pair) <= set(meanings))
        sentences = [(word, text) for word in pair for text in held_out[word][:SENTENCES_PER_WORD]]
        answers = merged.batch("senses", [{"word": name, "context": text} for _, text in sentences])
        chosen = [None if answer.active is None else meanings[answer.active] for answer in answers]
        correct.append(
            [word == choice for (word, _), choice in zip(sentences, chosen, strict=True)]
        )
    where_recovered = np.concatenate(
        [outcomes for outcomes, both in zip(correct, recovered, strict=True) if both]
    )
    return [
        [f"Both senses recovered, of {len(pairs)} pairs", 100 * np.mean(recovered)],
        [
            f"Correct sense in context, for those pairs ({len(where_recovered):,} sentences)",
            100 * where_recovered.mean(),
        ],
        ["The same, for all pairs", 100 * np.concatenate(correct).mean()],
    ]


def measure_senses(base_model: firth.Model, work_directory: Path) -> list[list[object]]:
    pairs = sample_unrelated_pairs(base_model)
    held_out = write_merged_corpus(pairs, work_directory / "merged.txt")
    return score_senses(
        base_model,
        firth_trainer.train(work_directory / "merged.txt", work_directory / "merged"),
        pairs,
        held_out,
    )


def measure_refining(web: Path, work_directory: Path) -> Iterator[list[object]]:
    sets = [get_data_path(f"eval/en/EN-{name}.txt") for name in ("SIMLEX-999", "MEN-TR-3k")]
    firth_trainer.refine(web, work_directory / "refined")
    firth_trainer.refine(web, work_directory / "withheld", withhold=sets[0])
    for label, model_directory in {
        "Before": web,
        "Refined": work_directory / "refined",
        "Without SimLex's pairs": work_directory / "withheld",
    }.items():
        yield [label, *(result.score for result in firth_trainer.evaluate(model_directory, sets))]


def measure_synonyms(web: Path, work_directory: Path) -> Iterator[list[object]]:
    rows = map(
        str.split, get_data_path("eval/en/antonym-or-synonym.tsv").read_text("utf-8").splitlines()
    )
    is_synonym = {frozenset((a, b)): label == "0" for a, b, label in rows}
    model = firth.load(web)
    words = [entry.word for entry in model.words(limit=20_000)]
    nearest = model.batch("neighbors", words, k=5, max_rank=len(words), min_score=0.55)
    proposals = {
        "Raw neighbours": {
            frozenset((w, n.word))
            for w, neighbors in zip(words, nearest, strict=True)
            for n in neighbors
        }
    }
    for label, version in (
        ("`firth synonyms`, without WordNet", f"{web}:1"),
        ("With WordNet", web),
    ):
        firth_trainer.propose_synonyms(version, work_directory / "table.csv", force=True)
        with (work_directory / "table.csv").open(encoding="utf-8-sig") as file:
            proposals[label] = {
                frozenset((row["word"], row["synonym"])) for row in csv.DictReader(file)
            }
    for label, pairs in proposals.items():
        labels = [is_synonym[pair] for pair in pairs if pair in is_synonym]
        yield [label, f"{len(pairs):,}", len(labels), 100 * np.mean(labels)]


def measure_routes(model_directories: list[Path], work_directory: Path) -> Iterator[list[object]]:
    """Yield each route's median latency, and the p99 of `neighbors` while that route is under load."""
    with start_server(
        [*FIRTH_COMMAND, "serve", *model_directories, "--port"], work_directory
    ) as server:
        large = model_directories[-1].name
        queries = TrafficGenerator(firth.load(model_directories[-1])).sample_queries(
            "neighbors", 5000
        )
        main = build_paths("neighbors", [{**query, "model": large} for query in queries])
        yield ["none", "", "", server.run_load(main, 2).p99_ms]
        for route in ROUTES:

            def time_request(model: str, route: str = route) -> float:
                started = time.perf_counter()
                server.http.get(
                    f"/v1/{route}", params={**QUERIES[route].example, "model": model}
                ).raise_for_status()
                return 1000 * (time.perf_counter() - started)

            medians = [
                np.median([time_request(model_directory.name) for _ in range(7)])
                for model_directory in model_directories
            ]
            wrk = server.start_load(main, 2)
            while wrk.poll() is None:
                time_request(large)
            yield [route, *medians, wait_for_load(wrk).p99_ms]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained on wiki-en.txt with the defaults")
    model = parser.parse_args().model
    os.environ["NLTK_DATA"] = str(get_data_path("pretrained/nltk_data"))
    with open_workspace() as work_directory:
        print_table(
            "Senses of pseudo-words",
            ["Measure", "%"],
            measure_senses(firth.load(model), work_directory),
        )
        firth_trainer.import_vectors(
            get_data_path("pretrained/web-343k.bin"), web := work_directory / "web"
        )
        firth_trainer.import_vectors(
            get_data_path("pretrained/web-343k.bin"),
            small := work_directory / "small",
            max_words=10_000,
        )
        for model_directory in (small, web):
            firth_trainer.add_wordnet(model_directory)
            affect = firth_trainer.add_affect(
                model_directory, get_data_path("eval/en/Ratings_Warriner_et_al.csv")
            ).info()["affect"]
        print(f"\nHeld-out correlations of affect: {affect}")
        print_table("Refining", ["Vectors", "SimLex", "MEN"], measure_refining(web, work_directory))
        print_table(
            "Synonyms",
            ["Pairs", "Proposed", "Labelled", "Precision, %"],
            measure_synonyms(web, work_directory),
        )
        print_table(
            "Milliseconds",
            ["Route", "10,000 words", "342,918 words", "p99 of concurrent neighbors"],
            measure_routes([small, web], work_directory),
        )


if __name__ == "__main__":
    main()
