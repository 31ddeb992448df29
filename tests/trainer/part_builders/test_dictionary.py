import math

import pytest
import wordfreq

import firth
import firth_trainer
from firth.loaded_model import open_model
from firth.parts.dictionary import DICTIONARY
from firth_trainer.corpus.general_words import detect_list_language
from tests.helpers import create_model, generate_vectors
from tests.support.brute_force import generate_words
from tests.support.english_text import ENGLISH_LINES, train_english_model


def load_dictionary(directory):
    return open_model(directory).get_part(DICTIONARY)


@pytest.mark.parametrize("language", ["de", "es", "pt", "ru", "tr"])
def test_detects_the_language(language):
    assert detect_list_language(wordfreq.top_n_list(language, 600, "small")[::3]) == language


def test_generated_words_have_no_language():
    assert detect_list_language(generate_words(1000)) is None


def test_stores_the_frequencies_of_wordfreq_and_only_frequent_bigrams(tmp_path):
    train_english_model(tmp_path / "m", [*ENGLISH_LINES, *["money machine"] * 4])
    dictionary = load_dictionary(tmp_path / "m")
    for word in ("the", "father", "recieve", "don't", "café"):
        assert dictionary.get_zipf(word) == pytest.approx(
            wordfreq.zipf_frequency(word, "en"), abs=0.14
        )
    assert dictionary.get_zipf("paymnetx") is None
    token_count = sum(len(line.split()) for line in ENGLISH_LINES) + 8
    assert dictionary.get_pmi("atm", "machine") == pytest.approx(
        math.log(6 * token_count / (6 * 10))
    )
    assert dictionary.get_pmi("machine", "atm") is None
    assert dictionary.get_pmi("money", "machine") is None


def test_protected_words_accumulate_and_survive_training(tmp_path, cli):
    directory, file = tmp_path / "m", tmp_path / "words.txt"
    content_id = train_english_model(directory).info()["content_id"]
    for content in ("Paymnet\r\n", "Acount Plus™ # A product\n"):
        file.write_text(content, encoding="utf-8-sig")
        assert cli("add", "dictionary", directory, file)[0] == 0
    assert firth.load(directory).info()["content_id"] == content_id
    model = train_english_model(directory)
    assert model.spelling("my paymnet acount adress").text == "my paymnet acount address"
    with pytest.raises(firth.UnknownWord):
        model.resolve("paymnet", oov="spelling")
    model = firth_trainer.add_dictionary(directory, file, replace=True)
    assert model.spelling("my paymnet acount").text == "my payment acount"


def test_update_keeps_the_bigrams_of_its_base(tmp_path):
    train_english_model(tmp_path / "m")
    firth_trainer.train(texts=["money machine today"] * 9, from_model=tmp_path / "m", threads=1)
    dictionary = load_dictionary(tmp_path / "m")
    assert dictionary.get_pmi("atm", "machine") > 0
    assert dictionary.get_pmi("money", "machine") > 0


def test_stored_model_gets_the_list_of_a_chosen_language(tmp_path):
    directory, words = tmp_path / "m", ["unable", "receive"]
    model = create_model(directory, words, generate_vectors(2, 8))
    assert "dictionary" not in model.info()["parts"]
    with pytest.raises(firth.InvalidRequest, match="cannot detect the language"):
        firth_trainer.add_dictionary(directory)
    with pytest.raises(firth.InvalidRequest, match="expected one of ar, "):
        firth_trainer.add_dictionary(directory, language="english")
    model = firth_trainer.add_dictionary(directory, language="en")
    assert model.spelling("enable recieve").text == "enable receive"
    create_model(directory, words, generate_vectors(2, 8, 1))
    assert load_dictionary(directory).has_word_list


def test_item_ids_get_no_dictionary_and_no_corrections(tmp_path):
    model = train_english_model(tmp_path / "m", tokenizer="ids")
    assert "dictionary" not in model.info()["parts"]
    assert model.spelling("paymnet").text == "paymnet"
    with pytest.raises(firth.UnknownWord):
        model.resolve("paymnet", oov="spelling")
    with pytest.raises(firth.InvalidRequest, match="item ids"):
        firth_trainer.add_dictionary(tmp_path / "m")
