"""A table of synonyms for a person to review, which carries over the decisions of the last review."""

import logging
from pathlib import Path
from typing import Any

from firth.loaded_model import LoadedModel, open_model
from firth.parts.synonyms import SYNONYMS
from firth.search.filtering import is_blocked
from firth.search.inflections import are_inflections
from firth.search.resolution import find_joined_rank
from firth.storage.files import write_atomically
from firth.storage.model_directory import StrPath
from firth_trainer.lexicon.synonyms import find_synonym_pairs
from firth_trainer.readers.review_table import (
    Decision,
    PairKey,
    build_pair_key,
    encode_table,
    read_decisions,
)
from firth_trainer.runtime.progress import Progress, ignore_progress
from firth_trainer.settings.lexicon import SynonymSettings

log = logging.getLogger(__name__)


def _load_decisions(model: LoadedModel, settings: SynonymSettings) -> dict[PairKey, Decision]:
    """Return the decisions of `settings.previous`, or else the model's without blocked terms."""
    if settings.previous:
        return read_decisions(settings.previous, settings.encoding)
    stored = model.get_part(SYNONYMS).decisions if model.has_part(SYNONYMS) else []
    return {
        build_pair_key(a, b): Decision(a, b, is_accepted)
        for a, b, is_accepted in stored
        if not (is_blocked(model, (), a) or is_blocked(model, (), b))
    }


def _compute_columns(model: LoadedModel, decision: Decision) -> list[object]:
    """Return a pair's cosine, counts and inflection flag. What the model lacks is left empty."""
    first, second = ranks = [find_joined_rank(model, term) for term in decision[:2]]
    score = ""
    if first is not None and second is not None:
        score = f"{model.matrix.get_unit_rows(first) @ model.matrix.get_unit_rows(second):.3f}"
    counts = ["" if rank is None or model.counts is None else model.counts[rank] for rank in ranks]
    is_inflection = are_inflections(model, decision.word, decision.synonym)
    return [score, *counts, "yes" if is_inflection else "no"]


def propose_synonyms(
    model: StrPath, table: StrPath, *, progress: Progress = ignore_progress, **options: Any
) -> int:
    """Write a CSV table of likely synonyms for a person to review, and return how many are new.

    Every pair of the previous review follows the new pairs, even if it is no longer proposed.
    """
    settings, loaded_model = SynonymSettings.parse(options), open_model(model)
    reviewed = _load_decisions(loaded_model, settings)
    with write_atomically(Path(table), settings.force) as file:
        new: dict[PairKey, Decision] = {}
        for word, synonym in find_synonym_pairs(loaded_model, settings, progress):
            if len(key := build_pair_key(word, synonym)) == 2 and key not in reviewed:
                new.setdefault(key, Decision(word, synonym, is_accepted=True))
        rows = (
            (decision, [*_compute_columns(loaded_model, decision), status])
            for status, decisions in (("new", new), ("reviewed", reviewed))
            for decision in decisions.values()
        )
        file.write(encode_table(rows))
    if reviewed:
        log.info("carried over %s reviewed pairs", f"{len(reviewed):,}")
    return len(new)
