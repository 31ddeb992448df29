"""`firth coverage`: how much of a corpus a model's vocabulary has."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from firth.errors import BadFile
from firth.loaded_model import LoadedModel, open_model
from firth.search.filtering import list_allowed_ranks
from firth.search.resolution import find_rank
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath, to_path_list
from firth.text.phrases import format_phrase
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import Vocabulary
from firth_trainer.corpus.encoded import write_token_ids
from firth_trainer.corpus.phrases import apply_phrase_rules
from firth_trainer.corpus.training_text import read_paths
from firth_trainer.importers.frequencies import count_tokens
from firth_trainer.runtime.progress import Progress, ignore_progress
from firth_trainer.settings.coverage import CoverageSettings


class UnknownEntry(TypedDict):
    word: str
    count: int


class Coverage(TypedDict):
    model: str
    coverage: float
    """The share of the tokens that are in the vocabulary."""
    tokens: int
    unknown_tokens: int
    unknown_words: int
    """The number of distinct unknown tokens."""
    unknown: list[UnknownEntry]
    """The most frequent of those, without blocked words."""


def _count_tokens(model: LoadedModel, pieces: Iterable[str], id_path: Path) -> Counter[str]:
    """Return the count of each token, as training or `import --counts` would find them."""
    if model.tokenizer.kind == "imported":
        counts = Counter(count_tokens(model.words, pieces))
    else:
        encoder = write_token_ids(pieces, model.tokenizer, id_path)
        if rules := model.phrases.list_words() if model.phrases else []:
            apply_phrase_rules(id_path, encoder, rules)
        counts = Counter(encoder.get_word_counts())
        # As in a query, a phrase that the vocabulary lacks stays split.
        for _, first, second in sorted((rule.split(" ") for rule in rules), reverse=True):
            if model.words.get_rank(phrase := format_phrase(first, second)) is None:
                count = counts.pop(phrase, 0)
                counts[first] += count
                counts[second] += count
    del counts["\0"]  # The encoder's substitute for overlong tokens, which training skips.
    return +counts


def measure_coverage(
    model: StrPath,
    corpus: StrPath | Sequence[StrPath],
    *,
    progress: Progress = ignore_progress,
    **options: Any,
) -> Coverage:
    """Return the share of the tokens of `corpus` that `model` knows, and its commonest unknown words.

    The options are those of `firth coverage`, such as `k=50` or `text_field="body"`.
    """
    settings, loaded_model = CoverageSettings.parse(options), open_model(model)
    # Nothing is written in the model's directory, which may be read-only.
    with tempfile.TemporaryDirectory(prefix="firth-coverage-") as directory:
        draft = Draft(loaded_model.version.model_directory, Path(directory))
        pieces = read_paths(to_path_list(corpus), settings, draft, progress)
        counts = _count_tokens(loaded_model, pieces, draft.work_directory / "corpus.ids")
    if not counts:
        raise BadFile("the corpus contains no words")
    unknown: Counter[str] = Counter()
    is_imported = loaded_model.tokenizer.kind == "imported"
    for token, count in counts.items():
        if find_rank(loaded_model, token) is None:
            unknown[fold_case(token) if is_imported else token] += count
    words = Vocabulary.from_words([word for word, _ in unknown.most_common()])
    listed_words = words.get_words(list_allowed_ranks(loaded_model, words, limit=settings.k))
    return {
        "model": loaded_model.name,
        "coverage": 1 - unknown.total() / counts.total(),
        "tokens": counts.total(),
        "unknown_tokens": unknown.total(),
        "unknown_words": len(unknown),
        "unknown": [{"word": word, "count": unknown[word]} for word in listed_words],
    }
