"""Train with gensim or fastText: METHOD CORPUS OUTPUT DIM RATE THREADS [EPOCHS]."""

import json
import sys
from pathlib import Path

SETTINGS = {"window": 5, "negatives": 5, "sample": 1e-4, "min-count": 5, "epochs": 5}
FLAGS = [argument for name, value in SETTINGS.items() for argument in (f"--{name}", value)]
# The peers train no table of text embeddings.
FLAGS += ["--embedding-dim", 0]


def train_gensim(
    method: str, corpus: str, output: str, dim: int, learning_rate: float, threads: int, epochs: int
) -> None:
    from gensim.models.word2vec import LineSentence, Word2Vec

    corpus_options = {"corpus_file": corpus}
    if corpus.endswith(".gz"):
        corpus_options = {"sentences": LineSentence(corpus)}
    elif corpus.endswith(".jsonl"):
        corpus_options = {
            "sentences": [
                json.loads(line)["text"].split() for line in Path(corpus).read_bytes().splitlines()
            ]
        }
    model = Word2Vec(
        **corpus_options,
        sg=int(method == "skipgram"),
        vector_size=dim,
        alpha=learning_rate,
        workers=threads,
        window=SETTINGS["window"],
        negative=SETTINGS["negatives"],
        sample=SETTINGS["sample"],
        min_count=SETTINGS["min-count"],
        epochs=epochs,
    )
    model.wv.save_word2vec_format(output, binary=True)


def train_fasttext(
    _: str, corpus: str, output: str, dim: int, learning_rate: float, threads: int, epochs: int
) -> None:
    import fasttext

    fasttext.train_unsupervised(
        corpus,
        model="skipgram",
        dim=dim,
        lr=learning_rate,
        thread=threads,
        ws=SETTINGS["window"],
        neg=SETTINGS["negatives"],
        t=SETTINGS["sample"],
        minCount=SETTINGS["min-count"],
        epoch=epochs,
        verbose=0,
    ).save_model(output)


if __name__ == "__main__":
    method, corpus, output, dim, learning_rate, threads, *rest = sys.argv[1:]
    epochs = rest[0] if rest else SETTINGS["epochs"]
    train = train_fasttext if method == "subwords" else train_gensim
    train(method, corpus, output, int(dim), float(learning_rate), int(threads), int(epochs))
