"""Words on a scale that two poles define."""

from typing import override

import numpy as np
from pydantic import Field

from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel
from firth.queries.base import NonEmptyWords, Query, rank_inputs
from firth.queries.nearest import MIN_DIRECTION_NORM
from firth.replies import ScoredAnswer


class AxisQuery(Query):
    """Words on a scale that has its low pole at -1 and its high pole at 1, highest first."""

    name = "axis"
    example = {"word": ["ice", "tea", "lava"], "low": ["cold"], "high": ["hot"]}

    word: NonEmptyWords = Field(description="The words to score.")
    low: NonEmptyWords = Field(description="One or more words for the low pole.")
    high: NonEmptyWords = Field(description="One or more words for the high pole.")

    @override
    def prepare(self, model: LoadedModel) -> ScoredAnswer:
        words, low_inputs, high_inputs = (
            self.resolve_inputs(model, param) for param in ("word", "low", "high")
        )
        low, high = (
            np.mean([resolved.unit_vector for resolved in pole], axis=0, dtype=np.float64)
            for pole in (low_inputs, high_inputs)
        )
        half_axis = np.asarray((high - low) / 2)
        if half_axis @ half_axis < MIN_DIRECTION_NORM**2:
            raise InvalidRequest(
                "high: the poles low and high have the same mean vector; choose different words",
                "high",
            )
        scores = (
            (np.array([resolved.unit_vector for resolved in words]) - (low + half_axis))
            @ half_axis
            / (half_axis @ half_axis)
        )
        return rank_inputs(model, words + low_inputs + high_inputs, scores)
