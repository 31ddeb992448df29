"""The declaration of an optional part."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from firth.storage.version import Version

# A part's entry in the manifest.
type PartRecord = dict[str, Any]


@dataclass(frozen=True)
class PartSpec[T]:
    name: str
    load_part: Callable[[Version, PartRecord], T]
    command: str
    """The command that adds the part, for error messages."""
    info_key: str | None = None
    """The field of the record that `info` shows under the part's name."""
    is_preloaded: bool = False
    """Whether a server loads the part before its first request."""
    affects_embeddings: bool = False
    """Whether the part's files determine text embeddings, and so enter the content id."""
    embedding_keys: tuple[str, ...] = ()
    """The fields of the record that also determine text embeddings."""
    replaces_word_vectors: bool = False
    """Whether text embeddings come from the part alone."""

    @property
    def directory(self) -> str:
        """The prefix of the names of the part's files."""
        return f"parts/{self.name}/"
