"""The settings of a run, with every default filled in for its method and its corpus."""

from dataclasses import dataclass
from typing import Any

from firth.text.ngrams import NgramScheme

# Keys of the manifest's `details.settings`, which `--from` and `firth info` read.
MANIFEST_KEYS = (
    "method",
    "dim",
    "window",
    "negatives",
    "epochs",
    "lr",
    "sample",
    "loss",
    "weighting",
    "polish",
    "memory",
    "seed",
    "threads",
)


@dataclass(frozen=True)
class Hyperparameters:
    method: str
    dim: int
    window: int
    negatives: int
    epochs: int
    lr: float
    sample: float
    loss: str
    weighting: str
    scheme: NgramScheme | None
    polish: bool
    memory: int
    seed: int
    threads: int
    columns: list[str] | None = None

    def get_manifest_record(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in MANIFEST_KEYS}

    def count_matrix_bytes(self, row_count: float) -> float:
        return 4 * self.dim * row_count

    def estimate_ngram_count(self, word_count: int) -> float:
        """Return the expected number of n-gram rows. Larger vocabularies share more n-grams."""
        return min(15 * word_count**0.9, self.scheme.buckets) if self.scheme else 0
