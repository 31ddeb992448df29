"""`manifest.json`: a version's metadata, training settings and file checksums."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
import xxhash
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from firth.errors import DamagedModel
from firth.text.ngrams import NgramScheme
from firth.text.tokenizer import Tokenizer

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"
# Only `--from` reads the files in this directory.
TRAINING_DIRECTORY = "training"
MAX_DIM = 4096
MAX_WORDS = 50_000_000

# A relative path that cannot leave the version's directory.
FileName = Annotated[str, Field(pattern=r"^(\w[\w.-]*/)*\w[\w.-]*$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class FileRecord(_Record):
    bytes: int
    xxh3: str

    @classmethod
    def from_file(cls, path: Path) -> FileRecord:
        with path.open("rb", buffering=0) as file:
            digest = hashlib.file_digest(file, xxhash.xxh3_128)
            return cls(bytes=file.tell(), xxh3=digest.hexdigest())


class Recall(_Record):
    """The recall@10 of the index, for each query type."""

    words: float
    analogies: float


class Routing(_Record):
    """How a search chooses the lists of an IVF index. See `firth.list_router`."""

    weights: list[float]
    min_score: float
    """A query with a lower pilot score probes all lists."""
    threshold: float
    """The lowest logit of a probed list."""
    word_threshold: float
    word_candidates: int
    """These two replace `threshold` and `candidates` for the vector of a vocabulary word."""


class IndexRecord(_Record):
    kind: Literal["exact", "quantised"]
    factory: str
    candidates: int = 0
    """The number of candidates that are re-scored to find the top ten."""
    probes: int = 0
    """For an IVF index without `routing`, the lists probed for a word's top ten."""
    routing: Routing | None = None
    recall: Recall = Recall(words=1, analogies=1)


class Manifest(_Record):
    format: int = FORMAT_VERSION
    created: int
    words: int
    dim: int
    tokenizer: Tokenizer
    subwords: NgramScheme | None
    method: str
    details: dict[str, Any]
    """The settings and statistics of the run that produced the vectors."""
    index: IndexRecord | None = None
    parts: dict[str, dict[str, Any]] = {}
    files: dict[FileName, FileRecord] = {}

    @classmethod
    def read(cls, directory: Path) -> Manifest:
        try:
            fields = orjson.loads((directory / MANIFEST_FILE).read_bytes())
            if fields["format"] > FORMAT_VERSION:
                raise DamagedModel(
                    f"{directory} has format {fields['format']}, expected at most"
                    f" {FORMAT_VERSION}; upgrade Firth"
                )
            return cls.model_validate(fields)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
            raise DamagedModel(
                f"cannot read {directory / MANIFEST_FILE}: {error.strerror}"
            ) from error
        except (orjson.JSONDecodeError, ValidationError, KeyError, TypeError) as error:
            raise DamagedModel(
                f"{directory / MANIFEST_FILE} is damaged; restore or delete {directory}"
            ) from error
