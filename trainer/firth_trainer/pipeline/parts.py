"""`firth add`: new versions that change one part and link every other file."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

import firth
from firth.errors import BadFile
from firth.loaded_model import LoadedModel, open_model
from firth.parts.blocklist import BLOCKLIST
from firth.pins import locate_version
from firth.search.filtering import get_blocked_ranks
from firth.storage.draft import Draft, create_draft
from firth.storage.manifest import TRAINING_DIRECTORY
from firth.storage.model_directory import StrPath, create_lock
from firth.storage.version import Version
from firth.vector_index import INDEX_FILE
from firth.versioning.blocking import update_blocklist
from firth.versioning.publishing import publish_draft, rebase_version
from firth_trainer.part_builders.blocklist import read_entries
from firth_trainer.part_builders.registry import PART_BUILDERS
from firth_trainer.part_builders.spec import PartContext
from firth_trainer.runtime.progress import Progress, ignore_progress
from firth_trainer.runtime.threads import count_usable_cores
from firth_trainer.settings.texts import TextTableSettings

log = logging.getLogger(__name__)


def derive_version(
    model: StrPath,
    replaced_prefix: str,
    write_files: Callable[[LoadedModel, Draft], dict[str, Any]],
) -> firth.Model:
    """Publish a copy of a version in which `write_files` replaces the files under `replaced_prefix`.

    `write_files` returns the fields of the manifest that change; under `parts`, only the new ones.
    """
    base = open_model(model)
    kept_names = _list_kept_files(base.version, replaced_prefix)
    base.version.verify_checksums(n for n in kept_names if not n.startswith(TRAINING_DIRECTORY))
    with create_draft(base.version.model_directory) as draft:
        fields = write_files(base, draft)
        with create_lock(draft.model_directory, "publication"):
            version = rebase_version(base.version)
            for name in _list_kept_files(version, replaced_prefix):
                draft.link_file(version.directory, name, version.manifest.files[name])
            parts = version.manifest.parts | fields.get("parts", {})
            manifest = version.manifest.model_copy(
                update=fields | {"parts": parts, "created": int(time.time())}
            )
            entries = base.refresh_blocklist().blocklist.entries
            return firth.load(publish_draft(draft, manifest, entries))


def _list_kept_files(version: Version, replaced_prefix: str) -> list[str]:
    prefixes = replaced_prefix, BLOCKLIST.directory
    return [name for name in version.manifest.files if not name.startswith(prefixes)]


def add_part(
    name: str, model: StrPath, *inputs: Any, progress: Progress = ignore_progress, **options: Any
) -> firth.Model:
    """Publish a version with the part `name`, built from `inputs` and `options`."""
    builder = PART_BUILDERS[name]

    def write_files(base: LoadedModel, draft: Draft) -> dict[str, Any]:
        assert builder.build_part
        context = PartContext(name, draft, base, base.words, base.matrix, base.centroid, progress)
        record = builder.build_part(context, *inputs, **options)
        return {"parts": {name: record}}

    return derive_version(model, builder.spec.directory, write_files)


def add_affect(model: StrPath, file: StrPath, *, encoding: str = "utf-8") -> firth.Model:
    """Publish a version that answers `affect`. `info()["affect"]` has its held-out correlations."""
    return add_part("affect", model, file, encoding)


def add_blocklist(
    model: StrPath, file: StrPath, *, replace: bool = False, encoding: str = "utf-8"
) -> firth.Model:
    """Block the entries of `file` in every version, or with `replace`, only those.

    The list takes effect first. Then a version that records it is published.
    """
    directory, entries = locate_version(model).parent, set(read_entries(file, encoding))
    if not entries and not replace:
        raise BadFile(f"{file} lists no words")
    entry_count = len(update_blocklist(directory, entries, replace))
    log.info("the blocklist of every version now has %s entries", f"{entry_count:,}")
    with create_lock(directory, "publication"):  # Held throughout, so the base cannot change.
        published = derive_version(model, BLOCKLIST.directory, lambda base, draft: {})
    blocked_ranks = get_blocked_ranks(open_model(directory))
    log.info("they block %s words of %s", f"{len(blocked_ranks):,}", published.name)
    return published


def add_dictionary(
    model: StrPath,
    file: StrPath | None = None,
    *,
    language: str | None = None,
    replace: bool = False,
    encoding: str = "utf-8",
) -> firth.Model:
    """Publish a version that has a general word list, and never corrects the words of `file`.

    `language` is detected by default. `replace` discards the words of earlier files.
    """
    return add_part("dictionary", model, file, language, replace, encoding)


def add_contexts(
    model: StrPath,
    corpus: StrPath | Sequence[StrPath],
    *,
    progress: Progress = ignore_progress,
    **options: Any,
) -> firth.Model:
    """Publish a version that answers `contexts`. Options are those of the command: `window=2`."""
    return add_part("contexts", model, corpus, progress=progress, **options)


def add_lm(
    model: StrPath,
    corpus: StrPath | Sequence[StrPath],
    *,
    progress: Progress = ignore_progress,
    **options: Any,
) -> firth.Model:
    """Publish a version that answers `next_word` and `perplexity`.

    The options are those of `firth add lm`, such as `kind="mixed"`.
    """
    return add_part("lm", model, corpus, progress=progress, **options)


def add_neighbors(model: StrPath, *, progress: Progress = ignore_progress) -> firth.Model:
    """Publish a version that stores the nearest neighbours of each word."""
    return add_part("neighbors", model, progress=progress)


def add_texts(
    model: StrPath,
    corpus: StrPath | Sequence[StrPath],
    *,
    progress: Progress = ignore_progress,
    **options: Any,
) -> firth.Model:
    """Publish a version whose text embeddings are fitted to `corpus`.

    The options are those of `firth add texts`, such as `teacher="hf:Xenova/all-MiniLM-L6-v2"`.
    """
    settings, teacher = TextTableSettings.parse(options), None
    if settings.teacher:
        from firth_trainer.importers.encoder import open_encoder

        encoder, _, record, _ = open_encoder(settings.teacher, count_usable_cores())
        teacher = encoder, record
    return add_part("texts", model, corpus, settings, teacher, progress=progress)


def add_synonyms(model: StrPath, table: StrPath, *, encoding: str = "utf-8") -> firth.Model:
    """Publish a version that stores the decisions of a review table, replacing any earlier ones."""
    return add_part("synonyms", model, table, encoding)


def add_topics(
    model: StrPath,
    corpus: StrPath | Sequence[StrPath],
    *,
    progress: Progress = ignore_progress,
    **options: Any,
) -> firth.Model:
    """Publish a version that answers `topics`. Options are those of the command: `topics=50`."""
    return add_part("topics", model, corpus, progress=progress, **options)


def add_wordnet(model: StrPath) -> firth.Model:
    """Publish a version that answers `relations`. `refine` and `propose_synonyms` use it too."""
    return add_part("wordnet", model)


def add_index(model: StrPath) -> firth.Model:
    """Publish a version with a newly built index."""
    from firth_trainer.publisher.indexing import build_index

    def write_files(base: LoadedModel, draft: Draft) -> dict[str, Any]:
        return {"index": build_index(base.matrix, draft.get_path(INDEX_FILE), count_usable_cores())}

    return derive_version(model, INDEX_FILE, write_files)
