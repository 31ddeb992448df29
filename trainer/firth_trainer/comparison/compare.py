"""`compare_models`."""

from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import firth
from firth.arrays import Array, Ints, normalize_rows
from firth.errors import UnknownWord, quote_text
from firth.loaded_model import LoadedModel, open_model
from firth.queries.projection import compute_coordinates
from firth.rendering.maps import MapPoint
from firth.search.filtering import is_blocked
from firth.search.neighbors import SearchRequest, find_neighbors
from firth.search.resolution import find_joined_rank
from firth.storage.files import write_atomically
from firth.storage.model_directory import StrPath
from firth_trainer.comparison.alignment import Alignment
from firth_trainer.comparison.report import AFTER, BEFORE, BOTH, MAX_MAPS, render_report
from firth_trainer.comparison.results import Change, Comparison
from firth_trainer.comparison.scoring import (
    MIN_SCORED_WORDS,
    MIN_SIGNIFICANT_DISTANCE,
    compute_scores,
    count_significant_scores,
)
from firth_trainer.comparison.vocabularies import match_vocabularies
from firth_trainer.settings.comparison import CompareSettings

NEIGHBOR_COUNT = 10
# The overlap is that of this many frequent words' neighbours, among this many shared words.
OVERLAP_WORD_COUNT, OVERLAP_CANDIDATE_COUNT = 1000, 10_000


def compare_models(
    a: StrPath | firth.Model, b: StrPath | firth.Model, **options: Any
) -> Comparison:
    """Return the words that `b` adds to and removes from `a`, and those whose meaning changed most.

    The options are those of `firth compare`, such as `k=50`, `word="cell"` or `report="a.html"`.
    A word that either model blocks appears nowhere.
    """
    settings = CompareSettings.parse(options)
    models = [m._model if isinstance(m, firth.Model) else open_model(m) for m in (a, b)]
    path = settings.report
    with write_atomically(Path(path), settings.force) if path else nullcontext() as file:
        pair = ModelPair(*models)
        comparison = pair.compare_words(settings)
        if file:
            maps = [pair.build_map(change) for change in comparison.changed[:MAX_MAPS]]
            file.write(render_report(comparison, maps).encode())
    return comparison


class ModelPair:
    """Two models, with their shared words most frequent first."""

    def __init__(self, a: LoadedModel, b: LoadedModel) -> None:
        self.models = a, b
        self.shared_ranks, self.added, self.removed = match_vocabularies(a, b)
        self.shared_words = a.words.get_words(self.shared_ranks[0])

    @cached_property
    def alignment(self) -> Alignment | None:
        """The common space, or None if the models share too few words."""
        is_scorable = len(self.shared_words) >= MIN_SCORED_WORDS
        return Alignment.fit(*self.models, self.shared_ranks) if is_scorable else None

    def compare_words(self, settings: CompareSettings) -> Comparison:
        a, b = self.models
        selected_words = [self._resolve_key(settings.word)] if settings.word else []
        scores: dict[str, float] = {}  # The highest first.
        significant_words: list[str] = []
        if self.alignment:
            distances = self.alignment.compute_distances(self.shared_ranks)
            values = compute_scores(distances)
            order = (-values).argsort(kind="stable")
            ranked_words = a.words.get_words(self.shared_ranks[0, order])
            scores = dict(zip(ranked_words, values[order].round(2).tolist(), strict=True))
            outliers = order[: count_significant_scores(values)]
            outliers = outliers[distances[outliers] >= MIN_SIGNIFICANT_DISTANCE]
            significant_words = a.words.get_words(self.shared_ranks[0, outliers])
        candidates = list(scores) if settings.include_noise else significant_words
        words, significant_set = selected_words or candidates[: settings.k], set(significant_words)
        changed = [
            Change(word, scores.get(word), word in significant_set, before, after)
            for word, before, after in zip(
                words, _list_neighbors(a, b, words), _list_neighbors(b, a, words), strict=True
            )
        ]
        return Comparison(
            a=a.name,
            b=b.name,
            shared=len(self.shared_words),
            added=self.added,
            removed=self.removed,
            overlap=self._compute_overlap(),
            significant=len(significant_words),
            changed=changed,
        )

    def _resolve_key(self, text: str) -> str:
        """Return the key that `text` stands for: a shared one if possible, and never a blocked one."""
        keys = [
            model.words[rank]
            for model in self.models
            if (rank := find_joined_rank(model, text)) is not None
        ]
        for words in (self.shared_words, self.added, self.removed):
            for key in keys:
                if key in words:
                    return key
        a, b = self.models
        raise UnknownWord(f"neither {a.name} nor {b.name} has the word {quote_text(text)}", "word")

    def _compute_overlap(self) -> float | None:
        ranks = self.shared_ranks[:, :OVERLAP_CANDIDATE_COUNT]
        if ranks.shape[1] < 2:
            return None
        overlaps = compute_overlaps(self.models, ranks, slice(OVERLAP_WORD_COUNT), NEIGHBOR_COUNT)
        return round(float(overlaps.mean()), 4)

    def build_map(self, change: Change) -> list[MapPoint]:
        """Return a map of the word's position in each model, and of its neighbours in either."""
        if not self.alignment or change.score is None:
            return []
        neighbors = list(dict.fromkeys(change.before + change.after))
        words = [change.word, *neighbors]
        positions = []  # For each model, a row for each of `words`; zeros if it lacks the word.
        for model, projector in zip(self.models, self.alignment.projectors, strict=True):
            ranks = model.words.get_ranks(words)
            rows = projector.project_words(ranks) * self.alignment.correlations**2
            positions.append(normalize_rows(rows) * (ranks >= 0)[:, None])
        before, after = positions
        vectors = normalize_rows(np.vstack([before[0], after[0], before[1:] + after[1:]]))
        labels = [(f"{change.word} (before)", BEFORE), (f"{change.word} (after)", AFTER)] + [
            (word, AFTER if word not in change.before else BOTH if word in change.after else BEFORE)
            for word in neighbors
        ]
        coordinates = compute_coordinates(vectors, "pca")
        coordinates[:, 0] *= 1 if coordinates[0, 0] <= coordinates[1, 0] else -1  # Left to right.
        return [
            (label, x, y, cluster)
            for (label, cluster), (x, y) in zip(labels, coordinates.tolist(), strict=True)
        ]


def compute_overlaps(
    models: tuple[LoadedModel, LoadedModel], shared_ranks: Ints, rows: slice, neighbor_count: int
) -> Array:
    """Return, for the shared words at `rows`, the fraction of neighbours that both models give.

    The neighbours are chosen among `shared_ranks`, which has at least two words.
    """
    indexes = np.arange(shared_ranks.shape[1])[rows]
    count = min(neighbor_count, shared_ranks.shape[1] - 1)
    neighbors = []
    for model, ranks in zip(models, shared_ranks, strict=True):
        unit_vectors = model.matrix.get_unit_rows(ranks)
        distances = -unit_vectors[rows] @ unit_vectors.T
        distances[np.arange(len(indexes)), indexes] = np.inf
        neighbors.append(distances.argpartition(count - 1)[:, :count].copy())
    return np.asarray((neighbors[0][:, :, None] == neighbors[1][:, None]).sum(axis=(1, 2)) / count)


def _list_neighbors(model: LoadedModel, other: LoadedModel, words: list[str]) -> list[list[str]]:
    """Return each word's neighbours in `model`, without those that `other` blocks."""
    requests = {
        word: SearchRequest(
            model.matrix.get_unit_rows(rank),
            NEIGHBOR_COUNT,
            excluded_ranks={rank},
            is_rejected=lambda neighbor: is_blocked(other, (), neighbor),
            word_rank=rank,
        )
        for word in words
        if (rank := model.words.get_rank(word)) is not None
    }
    results = dict(zip(requests, find_neighbors(model, list(requests.values())), strict=True))
    return [results[word].words if word in results else [] for word in words]
