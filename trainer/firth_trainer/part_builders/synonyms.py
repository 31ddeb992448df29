"""The builder of the synonyms part, which stores the decisions of a review table."""

import numpy as np

from firth.parts.spec import PartRecord
from firth.parts.synonyms import ACCEPTED_FILE, PAIRS_FILE, SYNONYMS, TERMS_FILE
from firth.storage.model_directory import StrPath
from firth.text.vocabulary import Vocabulary
from firth_trainer.part_builders.spec import PartBuilder, PartContext, copy_part
from firth_trainer.readers.review_table import read_decisions


def build_part(context: PartContext, table: StrPath, encoding: str) -> PartRecord:
    decisions = read_decisions(table, encoding).values()
    indexes: dict[str, int] = {}
    pairs = [
        [indexes.setdefault(term, len(indexes)) for term in (decision.word, decision.synonym)]
        for decision in decisions
    ]
    accepted = np.array([decision.is_accepted for decision in decisions], np.uint8)
    context.draft.save_strings(TERMS_FILE, Vocabulary.from_words(list(indexes)))
    context.draft.save_array(PAIRS_FILE, np.array(pairs, np.int32).reshape(-1, 2))
    context.draft.save_array(ACCEPTED_FILE, accepted)
    accepted_count = int(accepted.sum())
    return {"accepted": accepted_count, "rejected": len(pairs) - accepted_count}


BUILDER = PartBuilder(SYNONYMS, build_part, copy_part)
