"""The builder of the wordnet part, which copies WordNet's relations from NLTK."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from firth.errors import MissingExtra
from firth.extras import require_extra
from firth.parts.spec import PartRecord
from firth.parts.wordnet import DIRECTORY, PARTS_OF_SPEECH, WORDNET
from firth.text.vocabulary import Vocabulary
from firth_trainer.part_builders.spec import PartBuilder, PartContext, copy_part

# Relation name -> term -> related terms, as an ordered set.
type Relations = dict[str, dict[str, dict[str, None]]]


def build_part(context: PartContext) -> PartRecord:
    reader = _open_wordnet()
    relations = _read_relations(reader)
    terms = sorted(
        {
            term
            for links in relations.values()
            for source, targets in links.items()
            for term in (source, *targets)
        }
    )
    term_ids = {term: term_id for term_id, term in enumerate(terms)}
    context.draft.save_strings(f"{DIRECTORY}/terms", Vocabulary.from_words(terms))
    for name, links in relations.items():
        targets = [[term_ids[other] for other in links.get(term, ())] for term in terms]
        context.draft.save_array(
            f"{DIRECTORY}/{name}/starts", np.cumsum([0, *map(len, targets)], dtype=np.int32)
        )
        context.draft.save_array(
            f"{DIRECTORY}/{name}/targets",
            np.array([target for row in targets for target in row], np.int32),
        )
    endings = {pos: reader.MORPHOLOGICAL_SUBSTITUTIONS[pos] for pos in PARTS_OF_SPEECH}
    return {"version": reader.get_version(), "endings": endings}


def _open_wordnet() -> Any:
    with require_extra("wordnet", "WordNet"):
        from nltk.corpus import wordnet

    try:
        # The warnings are about other languages, which are not needed.
        with warnings.catch_warnings(action="ignore"):
            wordnet.ensure_loaded()
    except LookupError:
        raise MissingExtra(
            "NLTK cannot find WordNet; run `python -m nltk.downloader wordnet omw-1.4`, or set NLTK_DATA"
        ) from None
    return wordnet


def _format_term(pos: str, form: str) -> str:
    return f"{pos.replace('s', 'a')} {form.lower().replace('_', ' ')}"


def _read_relations(reader: Any) -> Relations:
    relations: Relations = defaultdict(lambda: defaultdict(dict))

    def add_links(relation: str, term: str, lemmas: Iterable[Any]) -> None:
        others = (_format_term(lemma.synset().pos(), lemma.name()) for lemma in lemmas)
        relations[relation][term] |= dict.fromkeys(other for other in others if other != term)

    def list_lemmas(synsets: Iterable[Any]) -> list[Any]:
        return [lemma for synset in sorted(synsets) for lemma in synset.lemmas()]

    for synset in reader.all_synsets():
        hypernyms = list_lemmas(synset.hypernyms() + synset.instance_hypernyms())
        heads = synset.similar_tos() if synset.pos() == "s" else [synset]
        antonym_synsets = [
            antonym.synset() for lemma in list_lemmas(heads) for antonym in lemma.antonyms()
        ]
        opposites = list_lemmas(antonym_synsets)
        for lemma in synset.lemmas():
            term = _format_term(synset.pos(), lemma.name())
            relations["bases"][term][term] = None
            add_links("synonyms", term, synset.lemmas())
            add_links("antonyms", term, lemma.antonyms())
            add_links("hypernyms", term, hypernyms)
            add_links("opposites", term, opposites)

    lemma_terms = set(relations["bases"])
    for pos, name in zip(PARTS_OF_SPEECH, ("noun", "verb", "adj", "adv"), strict=True):
        with reader.open(f"{name}.exc") as file:
            for form, *bases in map(str.split, file.read().splitlines()):
                base_terms = (
                    _format_term(pos, base)
                    for base in bases
                    if _format_term(pos, base) in lemma_terms
                )
                relations["bases"][_format_term(pos, form)] |= dict.fromkeys(base_terms)
    return relations


BUILDER = PartBuilder(WORDNET, build_part, copy_part)
