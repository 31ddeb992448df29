"""Synonym candidates: mutual nearest neighbors, without antonyms and differing numbers."""

import logging
from collections.abc import Iterator
from functools import cache, partial

from firth.arrays import split_rows
from firth.loaded_model import LoadedModel
from firth.parts.wordnet import WORDNET
from firth.search.neighbors import SearchRequest, find_neighbors
from firth.text.masking import PLACEHOLDERS
from firth.text.opposites import are_contrasting
from firth.text.tokenizer import fold_case
from firth_trainer.lexicon.pairs import read_pairs
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings.lexicon import SynonymSettings

log = logging.getLogger(__name__)


def _find_mutual_neighbors(
    model: LoadedModel, settings: SynonymSettings, progress: Progress
) -> Iterator[tuple[int, int]]:
    word_count, neighbors = min(settings.max_rank, len(model.words)), []
    create_request = partial(
        SearchRequest, k=settings.k, min_score=settings.min_score, max_rank=word_count, exact=True
    )
    for block in split_rows(word_count, 1, 1000):
        progress(Status("Searching", block.start, word_count, "words"))
        requests = [
            create_request(unit_vector, excluded_ranks={rank})
            for rank, unit_vector in enumerate(model.matrix.get_unit_rows(block), block.start)
        ]
        neighbors += [result.ranks for result in find_neighbors(model, requests)]
    return (
        (a, b) for a, ranks in enumerate(neighbors) for b in ranks if a < b and a in neighbors[b]
    )


def find_synonym_pairs(
    model: LoadedModel, settings: SynonymSettings, progress: Progress
) -> Iterator[tuple[str, str]]:
    """Yield the pairs of mutual nearest neighbors that pass the filters."""
    listed_antonyms = read_pairs(model, settings.antonyms, settings.encoding)
    wordnet = model.get_part(WORDNET) if model.has_part(WORDNET) else None
    if not wordnet and not listed_antonyms:
        log.warning(
            "antonyms are detected by spelling only; run `firth add wordnet` or pass --antonyms"
        )

    @cache
    def find_lemmas_and_opposites(word: str) -> tuple[set[str], set[str]]:
        if not wordnet:
            return set(), set()
        terms = wordnet.find_lemmas(word)
        opposites = wordnet.get_related_words("antonyms", terms) | wordnet.get_related_words(
            "opposites", terms
        )
        return set(map(wordnet.get_form, terms)), opposites

    for first, second in _find_mutual_neighbors(model, settings, progress):
        words = model.words[first], model.words[second]
        a, b = map(fold_case, words)
        if a == b or not all(
            any(map(str.isalpha, word)) and word not in PLACEHOLDERS for word in words
        ):
            continue
        (a_lemmas, a_opposites), (b_lemmas, b_opposites) = map(find_lemmas_and_opposites, (a, b))
        are_antonyms = (
            (first, second) in listed_antonyms or a_lemmas & b_opposites or b_lemmas & a_opposites
        )
        if not (are_antonyms or are_contrasting(a, b)):
            yield words
