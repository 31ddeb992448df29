"""Topics beside gensim's LdaModel, word mover's distance beside gensim's, and WEAT beside WEFE.

WEFE needs an older NumPy than the other peers, so `association` takes an environment of its own.
"""

import argparse
import json
import math
from pathlib import Path
from unittest.mock import patch

from threadpoolctl import threadpool_limits

import firth
import firth_trainer
from benchmarks.association_words import TESTS
from benchmarks.harness import (
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.peers.timing import time_call
from firth_trainer.part_builders.topics import lda
from firth_trainer.runtime.progress import ignore_progress
from firth_trainer.settings.study import TopicSettings

TOPIC_COUNT, ITERATION_COUNTS, PASS_COUNTS = 20, (50, 300), (5, 20)
WMD_PAIR_COUNT = 50


def call_study_peer(job: str, *arguments: object):
    command = *build_peer_command("study"), job
    return json.loads(run_command(*command, stdin=json.dumps(arguments)).output)


def list_vectors(model: firth.Model, words: set[str]) -> dict[str, list[float]]:
    return {word: model.vector(word).tolist() for word in words if word in model}


def fit_scikit_learn(documents: list[list[int]]) -> list[list[int]]:
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    counts = (vectorizer := CountVectorizer(analyzer=list)).fit_transform(documents)
    model = LatentDirichletAllocation(TOPIC_COUNT, random_state=0).fit(counts)
    return vectorizer.get_feature_names_out()[(-model.components_).argsort()[:, :10]].tolist()


def measure_topics(corpus: Path, workspace: Path) -> None:
    """Fit each library to the passages that `add_topics` makes, on one core."""
    firth_trainer.train(corpus, workspace / "m", dim=8, epochs=1, subwords="off", embedding_dim=0)
    with patch.object(lda, "fit_topics", wraps=lda.fit_topics) as fit_topics:
        firth_trainer.add_topics(workspace / "m", corpus, iterations=1)
    documents = fit_topics.call_args.args[0]
    lists, results = [document.tolist() for document in documents], {}
    for count in ITERATION_COUNTS:
        settings = TopicSettings(topics=TOPIC_COUNT, iterations=count)
        fitted, seconds = time_call(lda.fit_topics, documents, settings, ignore_progress)
        top_words = fitted.word_ids[(-fitted.probabilities.T).argsort()[:, :10]]
        results[f"Firth, {count} iterations"] = top_words.tolist(), seconds
    with threadpool_limits(1):
        results["scikit-learn, 10 passes"] = time_call(fit_scikit_learn, lists)
    texts = [list(map(str, document)) for document in lists]
    for count in PASS_COUNTS:
        results[f"gensim, {count} passes"] = call_study_peer(
            "fit_topics", texts, TOPIC_COUNT, count
        )
    models = [[list(map(str, topic)) for topic in topics] for topics, _ in results.values()]
    coherences = call_study_peer("compute_coherences", texts, models)
    rows = [
        (name, f"{coherence:.3f}", seconds)
        for (name, (_, seconds)), coherence in zip(results.items(), coherences, strict=True)
    ]
    title = f"{corpus.name}: {len(texts):,} passages, {sum(map(len, texts)):,} tokens"
    print_table(title, ("LDA", "NPMI", "Seconds"), rows)


def measure_wmd(model: firth.Model) -> None:
    rows = []
    for name in ("queries", "corpus"):
        lines = get_data_path(f"domain/cranfield/{name}.jsonl").read_text("utf-8").splitlines()
        texts = [json.loads(line)["text"].split() for line in lines[: 2 * WMD_PAIR_COUNT]]
        vectors = list_vectors(
            model, {token for text in texts for token in text if token.isalpha()}
        )
        texts = [[token for token in text if token in vectors] for text in texts]
        pairs = list(zip(texts[::2], texts[1::2], strict=True))
        expected, peer_seconds = call_study_peer("compute_distances", vectors, pairs)
        queries = [{"a": " ".join(a), "b": " ".join(b)} for a, b in pairs]
        model.similarity(**queries[0], metric="wmd")  # The first call imports SciPy.
        results, seconds = time_call(model.batch, "similarity", queries, metric="wmd")
        error = max(abs(r.distance - d) for r, d in zip(results, expected, strict=True))
        timings = (1000 * total / len(pairs) for total in (seconds, peer_seconds))
        rows.append((f"Cranfield's {name}", f"{error:.0e}", *timings))
    print_table("Word mover's distance", ("Pairs", "Largest difference", "ms", "gensim, ms"), rows)


def measure_association(model: firth.Model) -> None:
    rows = []
    for name, sets, published in TESTS:
        known = {key: [word for word in words if word in model] for key, words in sets.items()}
        result = model.association(**known)
        vectors = list_vectors(model, {word for words in known.values() for word in words})
        # WEFE divides by the population's standard deviation, and Firth by the sample's.
        correction = math.sqrt(1 - 1 / len(result.results))
        wefe = call_study_peer("compute_effect_size", vectors, known)
        figures = (f"{size:.4f}" for size in (result.effect_size, wefe, wefe * correction))
        missing_count = sum(map(len, sets.values())) - len(result.inputs)
        rows.append((name, f"{published:.2f}", *figures, f"{result.p_value:.0e}", missing_count))
    header = "Test", "Paper", "Firth", "WEFE", "WEFE, corrected", "p-value", "Missing words"
    print_table("Effect sizes", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["topics", "wmd", "association"])
    parser.add_argument("--corpus", default="domain/cranfield/corpus.jsonl", help="In FIRTH_DATA.")
    parser.add_argument("--model", help="An import of web-343k.bin, if there is one already.")
    arguments = parser.parse_args()
    with open_workspace() as workspace:
        if arguments.benchmark == "topics":
            measure_topics(get_data_path(arguments.corpus), workspace)
            return
        if arguments.model:
            model = firth.load(arguments.model)
        else:
            source = get_data_path("pretrained/web-343k.bin")
            model = firth_trainer.import_vectors(source, workspace / "m", subwords="off")
        (measure_wmd if arguments.benchmark == "wmd" else measure_association)(model)


if __name__ == "__main__":
    main()
