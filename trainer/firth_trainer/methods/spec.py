"""The declaration of a training method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from firth.loaded_model import LoadedModel
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.result import TrainingResult
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress
from firth_trainer.runtime.resources import require_disk, require_memory

# The memory and disk that a word takes apart from its matrix rows.
BYTES_PER_WORD = 300

type TrainVectors = Callable[[EncodedCorpus, Hyperparameters, Progress, Checkpoint], TrainingResult]
type UpdateVectors = Callable[
    [EncodedCorpus, Hyperparameters, Progress, Checkpoint, LoadedModel], TrainingResult
]


@dataclass(frozen=True)
class MethodSpec:
    name: str
    defaults: Mapping[str, float]
    """The values of `dim`, `window`, `lr`, `sample` and `epochs` that the user does not set."""
    options: tuple[str, ...]
    """The options that this method accepts and some other method rejects."""
    estimate_memory: Callable[[Hyperparameters, int], float]
    """Returns the peak bytes of its matrices, given the number of words."""
    train_vectors: TrainVectors
    update_vectors: UpdateVectors | None = None
    """Continues from a published model. Such a method also stores its context vectors."""
    learns_subwords: bool = False
    """Whether it trains n-gram rows. Otherwise the publisher fits them to the vectors."""
    has_subwords: bool = True
    """Whether its models have n-gram rows by default."""
    scores_word_pairs: bool = False
    """Whether it trains the product of a single word's input vector and a context vector."""

    def check_resources(
        self, hyperparameters: Hyperparameters, word_count: int, directory: Path
    ) -> None:
        """Raise `TooLarge` now if memory, or the disk of `directory`, cannot hold the run."""
        remedy = "use a lower --dim or --max-words, or a higher --min-count"
        overhead = BYTES_PER_WORD * word_count
        require_memory(self.estimate_memory(hyperparameters, word_count) + overhead, remedy)
        word_rows = word_count * (3 if self.update_vectors else 1)
        ngram_rows = hyperparameters.estimate_ngram_count(word_count)
        disk_bytes = hyperparameters.count_matrix_bytes(word_rows + ngram_rows) + overhead
        require_disk(directory, disk_bytes, f"choose another disk, or {remedy}")
