"""The word that fits a list least."""

from typing import Annotated, override

import numpy as np
from pydantic import Field

from firth.arrays import normalize_vector
from firth.loaded_model import LoadedModel
from firth.queries.base import MAX_INPUTS, Query, Word, rank_inputs
from firth.replies import ScoredAnswer


class OddOneOutQuery(Query):
    """Words by their cosine with the mean of them all, oddest first."""

    name = "odd-one-out"
    example = {"word": ["breakfast", "lunch", "dinner", "granite"]}

    word: Annotated[list[Word], Field(fail_fast=True)] = Field(
        min_length=3, max_length=MAX_INPUTS, description="Three or more words."
    )

    @override
    def prepare(self, model: LoadedModel) -> ScoredAnswer:
        inputs = self.resolve_inputs(model, "word")
        unit_vectors = np.array([resolved.unit_vector for resolved in inputs])
        cosines = np.vecdot(unit_vectors, normalize_vector(np.add.reduce(unit_vectors)))
        return rank_inputs(model, inputs, cosines.clip(-1, 1), lowest_first=True)
