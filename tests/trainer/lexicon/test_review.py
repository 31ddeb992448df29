import csv

import numpy as np
import pytest

import firth
import firth_trainer
from firth_trainer.readers.review_table import read_decisions
from tests.helpers import create_model, generate_vectors


def create_paired_model(directory, pairs):
    """Publish a model in which the two words of each pair are mutual neighbors."""
    words = pairs.replace(",", " ").split()
    count = len(words) // 2
    vectors = np.eye(count).repeat(2, axis=0) + generate_vectors(2 * count, count) / 50
    create_model(directory, words, vectors, force=True)
    return directory


def read_rows(table, *columns):
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    return [tuple(row[column] for column in columns) for row in rows]


def test_decisions_last_over_several_reviews(tmp_path, cli):
    (table := tmp_path / "review.csv").write_text(
        "Keep;Word;Synonym;Note\nno;Monday;tuesday;'=days\nyes;new york;nyc\nyes;fee;charge;by hand\n"
    )
    model = create_paired_model(tmp_path / "m", "tuesday,monday new_york,nyc sofa,couch")
    arguments = "synonyms", model, "--previous", table, "-o", table, "--force"
    assert "1 new pairs" in cli(*arguments)[1]
    create_paired_model(model, "tuesday,monday couch,sofa tv,telly")
    assert cli(*arguments)[0] == 0
    assert read_rows(table, "keep", "word", "synonym", "status", "Note") == [
        ("yes", "tv", "telly", "new", ""),
        ("yes", "sofa", "couch", "reviewed", ""),
        ("no", "Monday", "tuesday", "reviewed", "'=days"),
        ("yes", "new york", "nyc", "reviewed", ""),
        ("yes", "fee", "charge", "reviewed", "by hand"),
    ]


def test_stored_decisions_are_the_default(tmp_path):
    model = create_paired_model(tmp_path / "m", "monday,tuesday sofa,couch")
    (table := tmp_path / "review.csv").write_text("keep,word,synonym\nno,monday,tuesday\n")
    firth_trainer.add_synonyms(model, table)
    create_paired_model(model, "tuesday,monday sofa,couch")
    assert firth_trainer.propose_synonyms(model, table, force=True) == 1
    assert read_rows(table, "keep", "word") == [("yes", "sofa"), ("no", "monday")]


def test_table_has_counts_and_marks_inflections(tmp_path):
    lines = ["card cards block blocked blocking fee fees charge charged charging"] * 3 + [
        "card"
    ] * 2
    firth_trainer.train(texts=lines, output=tmp_path / "m", dim=4, min_count=1, threads=1)
    (previous := tmp_path / "previous.csv").write_text(
        "keep,word,synonym\nyes,card,cards\nyes,fee,charge\nyes,fee,toll\n"
    )
    table = tmp_path / "review.csv"
    firth_trainer.propose_synonyms(tmp_path / "m", table, previous=previous, min_score=2)
    assert read_rows(table, "word_count", "synonym_count", "inflection") == [
        ("5", "3", "yes"),
        ("3", "3", "no"),
        ("3", "", "no"),
    ]
    expected = firth.load(tmp_path / "m").similarity("card", "cards")
    assert float(read_rows(table, "score")[0][0]) == pytest.approx(expected, abs=0.001)


def test_rejection_prevails_over_a_duplicate(tmp_path, caplog):
    (table := tmp_path / "t.csv").write_text("keep,word,synonym\nyes,May,June\nno,june,may\n")
    assert [decision.is_accepted for decision in read_decisions(table, "utf-8").values()] == [False]
    assert "line 3" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m --reviewed review.csv -o review2.csv", "pass MODEL --previous TABLE"),
        ("--reviewed review.csv -o review2.csv", "expected a file for rules"),
        ("--reviewed review.csv -o review.csv --force", "expected a file for rules"),
        ("--reviewed review.csv --previous review.csv", "--previous applies only with MODEL"),
        ("m --stop-words none", "--stop-words applies only with --reviewed"),
    ],
)
def test_mixed_steps_are_refused(tmp_path, monkeypatch, cli, arguments, message):
    monkeypatch.chdir(tmp_path)
    (table := tmp_path / "review.csv").write_text(content := "keep,word,synonym\nyes,sofa,couch\n")
    assert message in cli("synonyms", *arguments.split())[2]
    assert (list(tmp_path.iterdir()), table.read_text()) == ([table], content)


def test_stored_decisions_with_blocked_terms_are_not_listed(tmp_path):
    model = create_paired_model(tmp_path / "m", "monday,tuesday sofa,couch")
    (table := tmp_path / "review.csv").write_text(
        "keep,word,synonym\nyes,sofa,Couch\nno,New York,nyc\nno,monday,tuesday\n"
    )
    firth_trainer.add_synonyms(model, table)
    (tmp_path / "blocked").write_text("couch\nnew york\n")
    firth_trainer.add_blocklist(model, tmp_path / "blocked")
    firth_trainer.propose_synonyms(model, table, force=True)
    assert read_rows(table, "word", "synonym") == [("monday", "tuesday")]
