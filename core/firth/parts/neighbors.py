"""Precomputed nearest neighbors, which replace the index search for a vocabulary word."""

from firth.parts.spec import PartSpec

# A row for each of the first words: the ranks of its nearest words, itself included, best first.
RANKS_FILE = "parts/neighbors/ranks"

NEIGHBORS = PartSpec(
    "neighbors", lambda version, _: version.get_array(RANKS_FILE), "firth add neighbors MODEL"
)
