"""Score text embeddings beside BM25, with each model trained on a collection's documents alone."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import orjson

import firth
import firth_trainer
from benchmarks.harness import (
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.text_collections import (
    Collection,
    load_banking_collection,
    load_beir_collection,
    load_sentence_collection,
)

CASES = ("cranfield", "banking", "sentences-en", "sentences-de")


def load_collection(case: str, workspace: Path) -> Collection:
    if case == "banking":
        return load_banking_collection()
    if case in CASES[2:]:
        return load_sentence_collection(case[-2:], workspace / f"{case}-collection")
    return load_beir_collection(get_data_path("domain/cranfield") if case in CASES else Path(case))


def measure_wordllama(collection: Collection, workspace: Path) -> list:
    path, throughputs = workspace / "wordllama.npy", []

    def embed(texts: list[str]) -> np.ndarray:
        command = *build_peer_command("static_embeddings"), path
        seconds = float(run_command(*command, stdin=json.dumps(texts)).output)
        if texts is collection.documents:
            throughputs.append(len(texts) / seconds)
        return np.load(path)

    return ["", "WordLlama", collection.score_embeddings(embed), f"{throughputs[0]:,.0f}"]


def measure_throughput(embed: Callable, texts: list[str], repeat_count: int = 3) -> float:
    """Return the best number of texts per second of processor time."""
    durations = []
    for _ in range(repeat_count):
        start = time.process_time()
        embed(texts)
        durations.append(time.process_time() - start)
    return len(texts) / min(durations)


def open_encoder_model(teacher: str, workspace: Path) -> firth.Model:
    (words := workspace / "words.txt").write_text("bank\nwing\n")
    return firth_trainer.import_vectors(teacher, workspace / "encoder", vocabulary=words)


def measure_case(case: str, workspace: Path, arguments: argparse.Namespace) -> Iterator[list]:
    collection, directory = load_collection(case, workspace), workspace / Path(case).name
    corpus = directory.with_suffix(".jsonl")
    corpus.write_bytes(b"\n".join(orjson.dumps({"text": text}) for text in collection.documents))
    if not directory.exists():
        firth_trainer.train(corpus, directory, embedding_dim=0, threads=1)
    # `add texts` fits the same table as `train` does by default.
    add_texts = partial(firth_trainer.add_texts, f"{directory}:1", corpus)
    embedders = {"mean of word vectors": firth.load(f"{directory}:1").embed}
    embedders["table"] = add_texts().embed
    if arguments.teacher:
        embedders["table with a teacher"] = add_texts(teacher=arguments.teacher).embed
    yield [directory.name, "BM25", collection.bm25_score, ""]
    for name, embed in embedders.items():
        throughput = measure_throughput(embed, collection.documents[:1000])
        yield ["", name, collection.score_embeddings(embed), f"{throughput:,.0f}"]
    if arguments.wordllama:
        yield measure_wordllama(collection, workspace)
    if arguments.teacher:
        embed = open_encoder_model(arguments.teacher, workspace).embed
        throughput = measure_throughput(embed, collection.documents[:100], 1)
        yield ["", "the teacher", "", f"{throughput:,.0f}"]


def measure_sts(model: str, workspace: Path) -> Iterator[list]:
    """Fit a table to wiki-en for a copy of `model`, and score both versions."""
    original = firth_trainer.copy_model(model, directory := workspace / "wiki", serving_only=True)
    start = time.process_time()
    firth_trainer.add_texts(directory, get_data_path("corpus/wiki-en.txt"))
    seconds = time.process_time() - start
    models = [f"{directory}:{original.info()['version']}", directory]
    results = firth_trainer.evaluate(
        models, task="sts", test=get_data_path("eval/tasks/stsb-en-test.csv")
    )
    with get_data_path("corpus/wiki-en.txt").open() as file:
        texts = file.readlines(500_000)
    throughputs = [f"{measure_throughput(firth.load(m).embed, texts):,.0f}" for m in models]
    names = ["one-hot", "the given model", f"a table, fitted in {seconds:.1f} s"]
    for name, result, throughput in zip(names, results, ["", *throughputs], strict=True):
        yield [name, result.score, throughput]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"BEIR directories, or of {', '.join(CASES)}")
    parser.add_argument("--teacher", help="an encoder, such as hf:Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--wordllama", action="store_true", help="add a pretrained static model")
    parser.add_argument("--wiki", metavar="MODEL", help="a model of wiki-en, to score on STS")
    parser.add_argument("--output", type=Path, help="keep the models here, and reuse them")
    arguments = parser.parse_args()
    with open_workspace(arguments.output) as workspace:
        if arguments.wiki:
            header = ["Embeddings", "Spearman", "Paragraphs/s"]
            print_table("STS benchmark", header, measure_sts(arguments.wiki, workspace))
        if cases := arguments.cases or (() if arguments.wiki else CASES):
            rows = (row for case in cases for row in measure_case(case, workspace, arguments))
            print_table("Retrieval", ["Collection", "Method", "Score", "Documents/s"], rows)


if __name__ == "__main__":
    main()
