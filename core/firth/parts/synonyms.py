"""A reviewed table of synonyms: the pairs that a person accepted, and those rejected."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version
from firth.text.scripts import fold_spelling
from firth.text.terms import TermSplitter
from firth.text.tokenizer import Tokenizer, fold_case
from firth.text.vocabulary import Vocabulary

NAME = "synonyms"
# `pairs` has indexes into `terms`, with shape (pair_count, 2); `accepted` has a flag for each pair.
TERMS_FILE, PAIRS_FILE, ACCEPTED_FILE = (
    f"parts/{NAME}/{name}" for name in ("terms", "pairs", "accepted")
)


type Span = tuple[int, int]


class Partners(NamedTuple):
    accepted: list[str]
    rejected: list[str]


def normalize_term(term: str) -> str:
    """Return the key that the spellings of `term` share, such as `New_York` and `new york`."""
    return " ".join(fold_case(fold_spelling(term)).replace("_", " ").split()) or term


def create_query_splitter(tokenizer: Tokenizer, words: Vocabulary) -> TermSplitter:
    """Return the splitter of search queries. It masks nothing, since people search for identifiers."""
    return TermSplitter(replace(tokenizer, keep_identifiers=True), words, phrases=None)


def _build_key(term: str, tokens: Sequence[str]) -> str:
    """Return the key under which a query's tokens find `term`. `50%` is not found by `50`."""
    key, token_key = normalize_term(term), normalize_term(" ".join(tokens))
    return token_key if (key[0], key[-1]) == (token_key[:1], token_key[-1:]) else key


class ReviewedSynonyms:
    def __init__(self, version: Version, record: PartRecord) -> None:
        terms = version.get_strings(TERMS_FILE).list_words()
        pairs, accepted = (version.get_array(name).tolist() for name in (PAIRS_FILE, ACCEPTED_FILE))
        self.decisions: list[tuple[str, str, bool]] = [
            (terms[a], terms[b], bool(is_accepted))
            for (a, b), is_accepted in zip(pairs, accepted, strict=True)
        ]
        splitter = create_query_splitter(version.manifest.tokenizer, version.get_strings("words"))
        keys = {term: _build_key(term, splitter.split_text(term)) for term in terms}
        self._partners: dict[str, Partners] = {}
        for a, b, is_accepted in self.decisions:
            for term, partner in (a, b), (b, a):
                partners = self._partners.setdefault(keys[term], Partners([], []))
                (partners.accepted if is_accepted else partners.rejected).append(partner)
        self.max_term_words = max((key.count(" ") + 1 for key in self._partners), default=0)
        self.max_partner_count = max(
            (len(a) + len(r) for a, r in self._partners.values()), default=0
        )

    def find_terms(self, tokens: Sequence[str]) -> Iterator[tuple[Span, Partners]]:
        """Yield each span of `tokens` that is a term of a reviewed pair, with its partners."""
        for start in range(len(tokens)):
            for end in range(start + 1, min(start + self.max_term_words, len(tokens)) + 1):
                if partners := self._partners.get(normalize_term(" ".join(tokens[start:end]))):
                    yield (start, end), partners


SYNONYMS = PartSpec(
    NAME, ReviewedSynonyms, "firth add synonyms MODEL REVIEWED.csv", is_preloaded=True
)
