"""The quality columns of the training tables."""

from pathlib import Path

import firth_trainer
from benchmarks.harness import get_data_path

ANALOGY_MAX_RANK = 30_000
HEADERS = {
    "en": ["Analogies (sem / syn)", "WS-353", "SimLex", "MEN", "RW"],
    "de": ["Semantic", "Syntactic", "WS-353", "SimLex"],
}
_ANALOGIES = {"en": ["questions-words.txt"], "de": ["semantic_bm.questions", "syntactic.questions"]}
_PAIRS = {
    "en": ["EN-WS-353-ALL.txt", "EN-SIMLEX-999.txt", "EN-MEN-TR-3k.txt", "EN-RW-STANFORD.txt"],
    "de": ["wordsim353-german.txt", "simlex-german.txt"],
}


def score_model(model: Path, language: str = "en") -> list[object]:
    questions, pairs = (
        [get_data_path(f"eval/{language}/{name}") for name in sets[language]]
        for sets in (_ANALOGIES, _PAIRS)
    )
    cells: list[object] = []
    for result in firth_trainer.evaluate(model, questions, max_rank=ANALOGY_MAX_RANK)[::2]:
        section_scores = [
            result.sections[name].score
            for name in ("semantic", "syntactic")
            if name in result.sections
        ]
        cells.append(
            "{:.1f} ({:.1f} / {:.1f})".format(result.score, *section_scores)
            if section_scores
            else result.score
        )
    return cells + [result.score for result in firth_trainer.evaluate(model, pairs)]


def score_vector_file(vectors: Path, language: str = "en") -> list[object]:
    """Import a peer's `vectors` and score them with the same evaluator as Firth's models."""
    firth_trainer.import_vectors(vectors, model := vectors.with_suffix(".model"), subwords="off")
    return score_model(model, language)
