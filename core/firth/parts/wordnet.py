"""WordNet's relations between words, stored without NLTK and ranked by the model."""

from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version
from firth.text.tokenizer import fold_case

NAME = "wordnet"
DIRECTORY = f"parts/{NAME}"
PARTS_OF_SPEECH = "nvar"


class WordNet:
    """A *term* is a part of speech and a form, as in `n mouse`. Each relation links terms to terms.

    The relations are `synonyms`, `antonyms`, `hypernyms`; `bases`, from an irregular form to its lemmas
    and from a lemma to itself; and `opposites`, which are antonyms through a similar adjective.
    """

    def __init__(self, version: Version, record: PartRecord) -> None:
        self._version, self._endings = version, record["endings"]
        self.terms = version.get_strings(f"{DIRECTORY}/terms")

    def get_form(self, term: int) -> str:
        return self.terms[term][2:]

    def get_related_terms(self, relation: str, term: int) -> list[int]:
        starts, targets = (
            self._version.get_array(f"{DIRECTORY}/{relation}/{name}")
            for name in ("starts", "targets")
        )
        return targets[starts[term] : starts[term + 1]].tolist()  # type: ignore[no-any-return]

    def find_lemmas(self, word: str) -> list[int]:
        """Return the terms that are `word` or of which it is an inflected form."""
        form = " ".join(fold_case(word).replace("_", " ").split())
        lemmas: list[int] = []
        for part_of_speech in PARTS_OF_SPEECH:
            term = self.terms.get_rank(f"{part_of_speech} {form}")
            bases = [] if term is None else self.get_related_terms("bases", term)
            lemmas += bases
            if bases in ([], [term]):  # The form is not listed as irregular.
                stems = [
                    self.terms.get_rank(
                        f"{part_of_speech} {form.removesuffix(suffix)}{replacement}"
                    )
                    for suffix, replacement in self._endings[part_of_speech]
                    if form.endswith(suffix)
                ]
                lemmas += [
                    stem
                    for stem in stems
                    if stem is not None and stem in self.get_related_terms("bases", stem)
                ]
        return list(dict.fromkeys(lemmas))

    def get_related_words(self, relation: str, lemmas: list[int]) -> set[str]:
        return {
            self.get_form(other)
            for term in lemmas
            for other in self.get_related_terms(relation, term)
        }


WORDNET = PartSpec(NAME, WordNet, "firth add wordnet MODEL")
