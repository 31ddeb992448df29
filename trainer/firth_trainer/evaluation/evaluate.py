"""Evaluation on analogies and rated pairs, by gensim's protocol, or on a downstream task."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from firth.arrays import Floats, Ints, normalize_rows
from firth.errors import InvalidRequest, UnknownWord
from firth.loaded_model import LoadedModel, open_model
from firth.search.resolution import resolve_word
from firth.storage.model_directory import StrPath, to_path_list
from firth.text.tokenizer import fold_case
from firth_trainer.evaluation.scores import BM25, ONE_HOT, Result, Score, score_correlation
from firth_trainer.evaluation.sets import AnalogySet, RatedPairSet, get_set_name, read_set
from firth_trainer.settings.evaluation import EvaluateSettings


def evaluate(
    models: StrPath | Sequence[StrPath],
    sets: StrPath | Sequence[StrPath] | None = None,
    **options: Any,
) -> list[Result]:
    """Return a result for each model, set and measure. `options` are those of `firth evaluate`.

    With `task=`, `train=` and `test=` in place of sets, the first result is the baseline's.
    """
    settings = EvaluateSettings.parse(options)
    if bool(to_path_list(sets)) == bool(settings.task):
        raise InvalidRequest("expected either --set, or --task with --test")
    loaded_models = [open_model(path) for path in to_path_list(models)]
    if settings.task:
        return _evaluate_task(loaded_models, settings)
    test_sets = [read_set(path, settings.encoding) for path in to_path_list(sets)]
    return [
        result
        for evaluator in (Evaluator(model, settings) for model in loaded_models)
        for test_set in test_sets
        for result in evaluator.evaluate_set(test_set)
    ]


def _evaluate_task(models: list[LoadedModel], settings: EvaluateSettings) -> list[Result]:
    from firth_trainer.evaluation.retrieval import RetrievalTask
    from firth_trainer.evaluation.tagging import TaggingTask
    from firth_trainer.evaluation.texts import ClassificationTask, SimilarityTask

    task_classes: dict[str | None, Any] = {
        "tagging": TaggingTask,
        "classification": ClassificationTask,
        "sts": SimilarityTask,
        "retrieval": RetrievalTask,
    }
    task = task_classes[settings.task](settings.train, settings.test, settings.encoding)
    is_retrieval = settings.task == "retrieval"
    return [
        Result(
            **vars(task.score_model(model) if model else task.score_baseline()),
            model=model.name if model else BM25 if is_retrieval else ONE_HOT,
            set=get_set_name(settings.test or ""),
            measure=task.measure,
            sections=task.score_sections(model) if is_retrieval else {},
        )
        for model in (None, *models)
    ]


class Evaluator:
    """Scores one model on test sets. A word's most frequent case variant represents the others."""

    def __init__(self, model: LoadedModel, settings: EvaluateSettings) -> None:
        self._model, self._settings = model, settings
        self._get_rank = cache(self._find_rank)

    def _find_rank(self, word: str) -> int:
        """Return the rank of `word`, or -1 if it is not among the first `max_rank` words."""
        words = self._model.words
        variants = words.find_case_variants(word) or words.find_case_variants(
            word.replace(" ", "_")
        )
        return variants[0] if variants and variants[0] < self._settings.max_rank else -1

    @cached_property
    def _canonical_ranks(self) -> Ints:
        first_ranks: dict[str, int] = {}
        words = self._model.words.list_words(self._settings.max_rank)
        return np.array(
            [first_ranks.setdefault(fold_case(word), rank) for rank, word in enumerate(words)]
        )

    def _find_vector(self, word: str) -> Floats | None:
        if (rank := self._get_rank(word)) >= 0:
            return self._model.matrix.get_rows(rank)
        if self._settings.oov == "error":
            return None
        try:
            return resolve_word(
                self._model, word, self._settings.oov, self._settings.min_coverage, ""
            ).vector
        except UnknownWord:
            return None

    def _score_pairs(self, test_set: RatedPairSet) -> Score:
        cosines, ratings = [], []
        for pair, rating in zip(test_set.pairs, test_set.ratings, strict=True):
            a, b = map(self._find_vector, pair)
            if a is not None and b is not None:
                cosines.append(np.dot(*normalize_rows(np.array([a, b]))))
                ratings.append(rating)
        return score_correlation(np.array(cosines), np.array(ratings), len(test_set.pairs))

    def evaluate_set(self, test_set: AnalogySet | RatedPairSet) -> Iterator[Result]:
        create_result = partial(Result, model=self._model.name, set=test_set.name)
        if isinstance(test_set, RatedPairSet):
            yield create_result(**vars(self._score_pairs(test_set)), measure="spearman")
        else:
            from firth_trainer.evaluation.analogies import score_analogies

            ranks = np.array([list(map(self._get_rank, words)) for words in test_set.questions])
            scores = score_analogies(self._model, test_set, ranks, self._canonical_ranks)
            for measure, (score, sections) in scores.items():
                yield create_result(**vars(score), measure=measure, sections=sections)
