import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

import firth
from tests.helpers import create_model, generate_vectors


@pytest.fixture(scope="module")
def model(topics_directory):
    return firth.load(topics_directory)


def list_sources(result):
    return [(resolved.text, resolved.source) for resolved in result.inputs]


def test_results_show_guessed_inputs(model):
    known, guessed = ("plum", "vocabulary"), ("plums", "subwords")
    assert list_sources(model.similarity("plum", "plums")) == [known, guessed]
    assert list_sources(model.similarity("plum", "plum")) == [known, known]
    assert list_sources(model.axis("plums", "plum", "cello"))[:2] == [guessed, known]
    for words in (["plum"] * 2, ["plum", "plums"]):
        expected = [[known if word == "plum" else guessed] for word in words]
        assert list(map(list_sources, model.batch("vector", words))) == expected
        assert [list_sources(model.vector(word)) for word in words] == expected
    for result in (model.senses("plums"), model.projection("plums", k=2)):
        assert list_sources(result) == [guessed]


def test_explained_vector_has_ngrams(model):
    ngrams = dict(model.vector("plums", explain=True).ngrams)
    assert (ngrams["<plum"], ngrams["plums>"]) == (True, False)
    assert model.vector("plums").ngrams is None


def test_results_behave_as_their_plain_types(model):
    vector, similarity = model.vector("plum"), model.similarity("plum", "cello")
    assert type(vector + vector) is np.ndarray
    assert {type(vector @ vector), type(vector.sum()), type(vector.mean())} == {np.float32}
    assert repr(vector) == repr(np.array(vector))
    vector *= 2
    np.testing.assert_array_equal(vector, 2 * model["plum"])
    assert json.dumps(similarity) == repr(similarity) == repr(float(similarity))
    senses, active = model.senses("plum")
    assert model.senses("plum")._asdict() == {"senses": senses, "active": active}


def test_inputs_survive_pickling(model):
    for result in (model.vector("plums"), model.similarity("plums", "plum"), model.senses("plums")):
        assert pickle.loads(pickle.dumps(result)).inputs == result.inputs != []


def test_tables_mark_guessed_words(model, topics_directory, cli):
    output = cli("axis", topics_directory, "plums", "cherry", "--low", "cello", "--high", "plum")[1]
    rows = {word: rest[1:] for word, *rest in map(str.split, output.splitlines())}
    assert rows == {"plums": ["(guessed)"], "cherry": []}
    assert "plums (guessed)" in model.similarity("plums", "plum")._repr_html_()


def test_notebook_table_keeps_words_as_text(tmp_path):
    words = ["a", "<script>alert(1)</script>", "&amp;\"'"]
    ranking = create_model(tmp_path / "m", words, generate_vectors(3, 4)).neighbors("a")
    rows = ElementTree.fromstring(ranking._repr_html_()).iterfind("tbody/tr")
    assert [[cell.text for cell in row] for row in rows] == [[w, f"{s:.4f}"] for w, s in ranking]
