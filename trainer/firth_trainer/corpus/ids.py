"""Detection of a corpus of ids, such as the products in baskets or the nodes in graph walks."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from firth.arrays import Ints
from firth.errors import TrainingFailed
from firth.text.tokenizer import RULES_VERSION, Tokenizer
from firth_trainer.readers.decoding import read_head
from firth_trainer.settings import CorpusSettings

SAMPLE_LENGTH = 100_000
# The tokens are ids if this share of them contain a digit. Prose has under 0.1.
MIN_ID_SHARE = 0.9
# Ids pass a card's check digit one time in ten, and a list of cards always does.
MAX_MASKED_SHARE = 0.3

_ID = re.compile(r"(?=\D*\d)[A-Za-z0-9_:./#+=-]+")
# A bare number of this length is far more often an id than a phone number, in a corpus of numbers.
_BARE_NUMBER = re.compile(r"(?<![^\s,;|])\d{9,12}(?![^\s,;|])")

log = logging.getLogger(__name__)


def select_tokenizer(
    pieces: Iterable[str], settings: CorpusSettings
) -> tuple[Tokenizer, Iterator[str]]:
    """Return the tokenizer for a corpus, and its `pieces` again, with none consumed.

    Unless `settings` names a tokenizer, it is `ids` if the start of the corpus consists of ids.
    """
    tokenizer, pieces = settings.text_tokenizer, iter(pieces)
    if "tokenizer" in settings.model_fields_set:
        return tokenizer, pieces
    head = read_head(pieces, SAMPLE_LENGTH)
    if _consists_of_ids("".join(head)[:SAMPLE_LENGTH], tokenizer.masks_identifiers):
        log.info(
            "the tokens look like ids, so they are kept as they are; --tokenizer overrides this"
        )
        tokenizer = replace(tokenizer, kind="ids")
    return tokenizer, chain(head, pieces)


def _consists_of_ids(sample: str, masks_identifiers: bool) -> bool:
    tokens = Tokenizer("ids").split(sample)
    if not tokens or np.mean([bool(_ID.fullmatch(token)) for token in tokens]) < MIN_ID_SHARE:
        return False
    if not masks_identifiers:
        return True
    sample = _BARE_NUMBER.sub("0", sample)
    masked = "".join(Tokenizer(version=RULES_VERSION).split(sample))
    kept_count, digit_count = (sum(map(str.isdigit, text)) for text in (masked, sample))
    return kept_count >= (1 - MAX_MASKED_SHARE) * digit_count


def check_detected_ids(
    words: list[str], counts: Ints, tokenizer: Tokenizer, settings: CorpusSettings
) -> None:
    """Raise `TrainingFailed` if a corpus that starts with ids goes on as text, which is not masked."""
    if tokenizer.kind == settings.tokenizer:
        return
    share = np.average([bool(_ID.fullmatch(word)) for word in words], weights=counts)
    if share < MIN_ID_SHARE**2:
        raise TrainingFailed(
            f"the corpus starts with ids, but only {share:.0%} of all its tokens are ids;"
            " give --tokenizer unicode for text, or --tokenizer ids"
        )
