"""Valence, arousal and dominance, by kernel ridge regression on the unit vectors of rated words."""

from typing import TypedDict

import numpy as np

from firth.arrays import Array
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version

NAME = "affect"
SUPPORT_FILE, WEIGHTS_FILE = f"parts/{NAME}/support", f"parts/{NAME}/weights"


class Scale(TypedDict):
    """The range and the mean of the ratings that the part was fitted to."""

    lowest: float
    highest: float
    mean: float


def apply_gaussian_kernel(cosines: Array, sharpness: float) -> Array:
    """Overwrite the `cosines` of unit vectors with their Gaussian kernel values, and return them."""
    cosines -= 1
    cosines *= sharpness
    return np.exp(cosines, out=cosines)


class AffectRegression:
    def __init__(self, version: Version, record: PartRecord) -> None:
        self._support, self._weights = (
            version.get_array(SUPPORT_FILE),
            version.get_array(WEIGHTS_FILE),
        )
        self._record = record
        self.scales = [
            Scale(lowest=lowest, highest=highest, mean=round(mean, 4))
            for lowest, highest, mean in zip(
                record["lowest"], record["highest"], record["mean"], strict=True
            )
        ]

    def predict_ratings(self, unit_vector: Array) -> Array:
        """Return valence, arousal and dominance, clipped to the range of the training ratings."""
        similarities = apply_gaussian_kernel(self._support @ unit_vector, self._record["sharpness"])
        ratings = similarities @ self._weights + self._record["mean"]
        return np.asarray(ratings.clip(self._record["lowest"], self._record["highest"]))


AFFECT = PartSpec(NAME, AffectRegression, "firth add affect MODEL FILE", info_key="correlation")
