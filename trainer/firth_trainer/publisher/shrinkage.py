"""The check that a new version has not lost most of its words, as with a truncated corpus."""

from pathlib import Path

from firth.errors import TrainingFailed
from firth.loaded_model import open_model, open_newest_model
from firth_trainer.settings import BuildSettings, CorpusSettings


def check_word_count(model_directory: Path, word_count: int, settings: BuildSettings) -> None:
    """Raise `TrainingFailed` if `word_count` is under half of the newest version's.

    Words that `min_count` or `max_words` would drop from that version are not counted.
    """
    previous = open_newest_model(model_directory, open_version=open_model)
    if previous is None or settings.force:
        return
    expected_count = len(previous.words)
    if isinstance(settings, CorpusSettings) and previous.counts is not None:
        expected_count = int((previous.counts >= settings.min_count).sum())
    if 2 * word_count < min(expected_count, settings.max_words):
        raise TrainingFailed(
            f"got {word_count:,} words, under half of the {len(previous.words):,} in"
            f" {previous.name}; nothing was published. Check that the input is complete,"
            " or give --force"
        )
