"""The declaration of a part's builder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from firth.arrays import Floats
from firth.loaded_model import LoadedModel
from firth.parts.registry import PARTS
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.draft import Draft
from firth.storage.matrix import EmbeddingMatrix
from firth.storage.version import Version
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import Vocabulary
from firth_trainer.runtime.progress import Progress, ignore_progress

if TYPE_CHECKING:  # Reading text imports Numba.
    from firth_trainer.corpus.training_text import TrainingText


@dataclass(frozen=True)
class PartContext:
    """The inputs of a builder. `words`, `matrix` and `centroid` are those of the new version."""

    name: str
    draft: Draft
    source: LoadedModel
    """The version that the part is added to, or inherited from."""
    words: Vocabulary
    matrix: EmbeddingMatrix
    centroid: Floats
    progress: Progress = ignore_progress
    text: TrainingText | None = None
    """The text of the new vectors, if the part is inherited by a training run."""
    draft_version: Version | None = None
    """The files of the new vectors, if the part is inherited."""

    @property
    def version(self) -> Version:
        """The version that has the files of `matrix`, such as its phrases and training weights."""
        return self.draft_version or self.source.version

    @property
    def corpus_tokenizer(self) -> Tokenizer:
        """The tokenizer for the part's text. An import's keys are whole words, but text is raw."""
        tokenizer = self.version.manifest.tokenizer
        return replace(tokenizer, kind="unicode") if tokenizer.kind == "imported" else tokenizer


class RebuildPlan(NamedTuple):
    """The memory needed to rebuild a part from text, and the digest of its present text, if known."""

    bytes_per_token: int
    text_digest: str | None


type InheritPart = Callable[[PartContext], PartRecord | None]


@dataclass(frozen=True)
class PartBuilder:
    """`build_part` and `inherit_part` write the part's files into the draft and return its record."""

    spec: PartSpec[Any]
    build_part: Callable[..., PartRecord] | None
    """Takes a `PartContext`, then the arguments of `firth add`. None if only an import makes it."""
    inherit_part: InheritPart | None
    """Runs when the vectors are replaced, and returns None to drop the part.

    None if the part can never outlive its vectors.
    """
    plan_rebuild: Callable[[LoadedModel, TrainingText], RebuildPlan | None] | None = None
    """Runs before training. Returns a plan if `inherit_part` will read the text, or raises."""


def copy_part(context: PartContext) -> PartRecord:
    """Inherit a part that does not depend on the vectors, by linking its files."""
    context.draft.link_files(context.source.version, PARTS[context.name].directory)
    return context.source.manifest.parts[context.name]
