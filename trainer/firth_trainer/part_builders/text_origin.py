"""The text that a part was built from, and whether a retrain rebuilds the part from the new text.

In doubt it does: a kept part reveals text that was removed, whereas a replaced one is still in the
previous version.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from firth.errors import MissingExtra, TrainingFailed
from firth.loaded_model import LoadedModel
from firth.parts.spec import PartRecord
from firth_trainer.corpus.encoder import TokenEncoder
from firth_trainer.corpus.training_text import TrainingText, hash_paths
from firth_trainer.part_builders.spec import PartContext

# Two texts are versions of one corpus if each has this share of its tokens in the other.
MIN_SHARED_TOKENS = 0.98

log = logging.getLogger(__name__)


def is_training_text(model: LoadedModel, counts: Mapping[str, int]) -> bool:
    """Return whether `counts` fit the text of `model`'s vectors, an excerpt or a small edit of it."""
    settings = model.manifest.details.get("settings", {})
    if model.counts is None or model.tokenizer.kind == "imported":
        return False
    limits = Counter(dict(zip(model.words.list_words(), model.counts.tolist(), strict=True)))
    for phrase, count in list(limits.items()) if model.phrases else ():
        for word in phrase.split("_") if "_" in phrase else ():
            limits[word] += count
    # The highest count that a word outside the vocabulary can have had.
    # A refined model has the counts of its base, but not its settings.
    is_truncated = not settings or len(model.words) >= settings["max_words"]
    rare_limit = int(model.counts.min()) if is_truncated else settings["min_count"] - 1
    # A word of a phrase can also have been too rare by itself.
    excess = sum(
        max(count - limits[word] - (rare_limit if model.phrases or not limits[word] else 0), 0)
        for word, count in counts.items()
    )
    total = sum(counts.values())
    return not excess or total - excess >= MIN_SHARED_TOKENS * max(total, int(model.counts.sum()))


def must_rebuild(record: PartRecord, text: TrainingText) -> bool:
    """Return whether the part must be rebuilt from `text`. A format 1 record has no `text` key."""
    origin = record.get("text", {"paths": [], "is_training_text": True})
    old_paths, new_paths = set(origin["paths"]), set(hash_paths(text.paths, text.settings))
    on_retrain = record.get("options", {}).get("on_retrain", "auto")
    if on_retrain == "keep":
        return False
    if text.is_update:  # Its text replaces the part's only if it reads all of the same files.
        return bool(old_paths) and old_paths <= new_paths
    return on_retrain == "rebuild" or origin["is_training_text"] or bool(old_paths & new_paths)


def describe_origin(
    context: PartContext, encoder: TokenEncoder, path_hashes: list[str]
) -> dict[str, Any]:
    """Return the `text` field of the record of a part whose text `encoder` has counted."""
    is_same_text = context.text is not None or is_training_text(
        context.source, encoder.get_word_counts()
    )
    return {"paths": path_hashes, "is_training_text": is_same_text}


def select_rebuild_text(context: PartContext) -> TrainingText | None:
    """Return the text to rebuild an inherited part from, or None to keep the part. Log which."""
    name, source, text = context.name, context.source, context.text
    if text is None:
        return None
    record = source.manifest.parts[name]
    if not must_rebuild(record, text):
        log.warning(
            f"kept the {name} part of %s, which was not built from this text and can still reveal"
            f" its own; `firth add {name}` replaces it",
            source.name,
        )
        return None
    is_same_input = record.get("text", {}).get("paths") == hash_paths(text.paths, text.settings)
    log.log(
        logging.INFO if is_same_input else logging.WARNING,
        f"rebuilding the {name} part from this text; %s still has the old part, and"
        f" `firth add {name} --on-retrain keep` adds one that is never rebuilt",
        source.name,
    )
    return text


@contextmanager
def translate_missing_extra(name: str, source: LoadedModel) -> Iterator[None]:
    """Raise `TrainingFailed` if the block lacks an extra that rebuilding the part `name` needs."""
    try:
        yield
    except MissingExtra as error:
        raise TrainingFailed(
            f"cannot rebuild the {name} part of {source.name}: {error},"
            " or give --drop-parts to continue without the model's parts"
        ) from error
