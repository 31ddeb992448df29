"""The context words that mark each word: a sparse matrix of smoothed PPMI, with its counts."""

import numpy as np

from firth.arrays import Array, Ints
from firth.parts.corpus_words import CorpusWords
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version

NAME = "contexts"
WORDS_FILE = f"parts/{NAME}/words"
# A CSR matrix. Word `i` has the cells from `starts[i]` to `starts[i + 1]`, highest score first.
STARTS_FILE, COLUMNS_FILE = f"parts/{NAME}/starts", f"parts/{NAME}/columns"
SCORES_FILE, COUNTS_FILE = f"parts/{NAME}/scores", f"parts/{NAME}/counts"
# Absent without skip-gram's weights. NaN for a pair with a word that the vectors lack.
PROBABILITIES_FILE = f"parts/{NAME}/probabilities"


class ContextTable(CorpusWords):
    def __init__(self, version: Version, record: PartRecord) -> None:
        super().__init__(version, WORDS_FILE, record)
        self.starts, self.columns, self.scores, self.counts = map(
            version.get_array, (STARTS_FILE, COLUMNS_FILE, SCORES_FILE, COUNTS_FILE)
        )
        self.probabilities: Array = (
            version.get_array(PROBABILITIES_FILE)
            if version.has_array(PROBABILITIES_FILE)
            else np.broadcast_to(np.nan, self.scores.shape)
        )

    def find_cells(self, word: str, limit: int | None = None) -> Ints:
        """Return the first `limit` cells of `word`; none if it has no row."""
        rank = self.find_rank(word)
        cells = range(0) if rank is None else range(*self.starts[rank : rank + 2].tolist())[:limit]
        return np.arange(cells.start, cells.stop)

    def find_shared_cells(self, word: str, other: str) -> Ints:
        """Return the cells of the contexts that both words have; shape (2, contexts).

        They are sorted by the lower of their two scores, highest first.
        """
        cells, other_cells = self.find_cells(word), self.find_cells(other)
        _, indexes, other_indexes = np.intersect1d(
            self.columns[cells], self.columns[other_cells], assume_unique=True, return_indices=True
        )
        shared = np.array([cells[indexes], other_cells[other_indexes]])
        return shared[:, np.argsort(-self.scores[shared].min(axis=0), kind="stable")]


CONTEXTS = PartSpec(NAME, ContextTable, "firth add contexts MODEL CORPUS")
