"""Checks and log messages that show whether a corpus was read as intended."""

import logging

from firth.arrays import Ints
from firth.errors import TrainingFailed, quote_text

# The least share of tokens that follow another on their line. Search queries have about 0.5.
MIN_CONTEXT_SHARE = 0.1

log = logging.getLogger(__name__)


def check_contexts(counts: Ints, id_count: int) -> None:
    """Raise `TrainingFailed` if almost every token is alone. `id_count` includes the line ends."""
    token_count = int(counts.sum())
    line_count = id_count - token_count
    if token_count - line_count < MIN_CONTEXT_SHARE * token_count:
        raise TrainingFailed(
            f"almost no two words share a line ({token_count:,} tokens on {line_count:,} lines), so"
            " there is nothing to learn from; put a text or basket on each line, check --text-field,"
            " or join a table's rows with --group-by"
        )


def log_vocabulary(words: list[str], counts: Ints) -> None:
    log.info("read %s tokens of %s words", f"{counts.sum():,}", f"{len(words):,}")
    log.info("commonest words: %s", ", ".join(quote_text(word, 30) for word in words[:10]))
