import pytest

import firth
from firth.loaded_model import open_model
from firth.parts.wordnet import WORDNET


def test_relations_list_lemmas_synonyms_antonyms_and_hypernyms(wordnet_directory):
    model = firth.load(wordnet_directory)
    mice, happier, cars = map(model.relations, ["Mice", "happier", "cars"])
    assert (mice.lemmas, happier.lemmas, cars.lemmas) == (["mouse"], ["happy"], ["car"])
    assert mice.hypernyms == [
        ("rodent", pytest.approx(model.similarity("mice", "rodent"), abs=1e-6))
    ]
    assert [word for word, _ in happier.synonyms + happier.antonyms] == ["glad", "unhappy"]
    assert [word for word, _ in cars.synonyms + cars.hypernyms] == ["automobile", "motor_vehicle"]


def test_lemmas_match_nltk(wordnet_directory):
    from nltk.corpus import wordnet

    actual = open_model(wordnet_directory).get_part(WORDNET)
    for word in [
        "geese",
        "better",
        "axes",
        "saw",
        "running",
        "churches",
        "leaves",
        "was",
        "qzxj",
        "glasses",
    ]:
        assert {actual.get_form(term) for term in actual.find_lemmas(word)} == {
            f for p in "nvar" for f in wordnet._morphy(word, p)
        }
