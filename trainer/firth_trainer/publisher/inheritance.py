"""Inheritance of parts. The builders are imported only if there is a part to inherit."""

import logging
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

from firth.errors import TrainingFailed
from firth.loaded_model import LoadedModel, open_model, open_newest_model
from firth.parts.encoder import ENCODER
from firth.parts.spec import PartRecord
from firth.parts.texts import TEXTS
from firth.storage.draft import Draft
from firth.storage.matrix import EmbeddingMatrix
from firth.storage.version import Version
from firth.versioning.publishing import remove_blocklist_part
from firth_trainer.part_builders.spec import InheritPart, PartBuilder, PartContext, RebuildPlan
from firth_trainer.settings import BuildSettings

if TYPE_CHECKING:  # Reading text imports Numba.
    from firth_trainer.corpus.training_text import TrainingText

log = logging.getLogger(__name__)


def _get_builder(name: str) -> PartBuilder | None:
    from firth_trainer.part_builders.registry import PART_BUILDERS

    return PART_BUILDERS.get(name)


def _get_inherit_function(name: str) -> InheritPart | None:
    return builder.inherit_part if (builder := _get_builder(name)) else None


def plan_rebuilds(text: TrainingText, parent: LoadedModel | None) -> list[RebuildPlan]:
    """Return a plan for each inherited part that will be rebuilt from `text`."""
    if text.settings.drop_parts:
        return []
    previous = open_newest_model(text.draft.model_directory, open_version=open_model)
    # As in `publish_version`, the parent's parts take precedence.
    sources = {name: m for m in (previous, parent) if m for name in m.manifest.parts}
    return [
        plan
        for name, source in sources.items()
        if (builder := _get_builder(name))
        and builder.plan_rebuild
        and (plan := builder.plan_rebuild(source, text))
    ]


def check_parts(
    model_directory: Path, settings: BuildSettings, built_parts: Container[str] = ()
) -> None:
    """Raise `TrainingFailed` if a new version would lose a part that is not in `built_parts`."""
    # Only the manifest is needed here, so checksums are left to `publish_version`.
    previous = (
        None if settings.drop_parts else open_newest_model(model_directory, open_version=open_model)
    )
    if previous is None:
        return
    names = sorted(
        name for name in remove_blocklist_part(previous.manifest).parts if name not in built_parts
    )
    if lost_parts := [name for name in names if not _get_inherit_function(name)]:
        raise TrainingFailed(
            f"{previous.name} has parts that cannot be inherited ({', '.join(lost_parts)});"
            " give --drop-parts to continue without them"
        )


def inherit_parts(
    source: LoadedModel,
    draft: Draft,
    version: Version,
    matrix: EmbeddingMatrix,
    built_parts: Container[str],
    text: TrainingText | None,
) -> dict[str, PartRecord]:
    """Write the parts of `source` that are not in `built_parts`, and return their records.

    `version` has the files of `draft`, and `matrix` its vectors.
    """
    words, centroid, records = version.get_strings("words"), version.get_array("centre"), {}
    for name in (
        name for name in remove_blocklist_part(source.manifest).parts if name not in built_parts
    ):
        if name == TEXTS.name and ENCODER.name in built_parts:
            log.info("omitted the texts part of %s, since the encoder embeds texts", source.name)
        elif inherit_part := _get_inherit_function(name):
            context = PartContext(
                name, draft, source, words, matrix, centroid, text=text, draft_version=version
            )
            if (record := inherit_part(context)) is not None:
                records[name] = record
        else:
            log.warning(
                "dropped the %s part of %s, which depends on its vectors", name, source.name
            )
    return records
