"""Whether a training run fits a new table of text embeddings, inherits one, or has none."""

import logging

from firth.loaded_model import LoadedModel, open_model, open_newest_model
from firth.parts.spec import PartRecord
from firth.parts.texts import TEXTS
from firth_trainer.corpus.training_text import TrainingText
from firth_trainer.part_builders.texts.builder import build_table
from firth_trainer.part_builders.texts.fitting import WordSpace
from firth_trainer.settings import MAX_EMBEDDING_DIM
from firth_trainer.settings.texts import TextTableSettings

log = logging.getLogger(__name__)


def _keeps_embeddings(previous: LoadedModel, is_update: bool) -> bool:
    """Return whether a run that leaves the choice open keeps the text embeddings of `previous`."""
    record = previous.manifest.parts.get(TEXTS.name)
    if is_update:  # An import has no text of its own, so its embeddings follow the corpus.
        return bool(record) or previous.tokenizer.kind != "imported"
    if has_teacher := bool(record and record.get("teacher")):
        log.warning(
            "kept the text embeddings that %s distilled from its teacher, which can still reveal"
            " the terms of their own text; `firth add texts --teacher` fits them to the new text",
            previous.name,
        )
    elif record and "teacher" in record:  # Only `firth add texts` writes this key.
        log.warning(
            "fitting text embeddings to this text; %s still has the table from `firth add texts`",
            previous.name,
        )
    return has_teacher


def build_default_table(
    text: TrainingText, space: WordSpace, parent: LoadedModel | None
) -> dict[str, PartRecord | None]:
    """Return the new part's record by its name: None for no part, and absent to inherit one."""
    settings, dim = text.settings, text.settings.embedding_dim
    if dim == 0:
        return {TEXTS.name: None}
    previous = parent or open_newest_model(text.draft.model_directory, open_version=open_model)
    if settings.drop_parts:
        previous = None
    if previous and dim is None and _keeps_embeddings(previous, text.is_update):
        # An update without a table must not inherit one from another version.
        return {} if previous.has_part(TEXTS) else {TEXTS.name: None}
    old_table = previous.get_part(TEXTS) if previous and previous.has_part(TEXTS) else None
    table_settings = TextTableSettings(
        embedding_dim=dim or MAX_EMBEDDING_DIM, min_count=settings.min_count
    )
    record = build_table(
        text.draft, space, text.list_passages(), table_settings, text.progress, previous=old_table
    )
    return {TEXTS.name: record}
