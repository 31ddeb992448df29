import csv

import numpy as np

import firth_trainer
from tests.helpers import create_model, generate_vectors


def test_wordnet_antonyms_are_never_proposed(wordnet_directory, tmp_path):
    assert (
        firth_trainer.propose_synonyms(
            f"{wordnet_directory}:1", tmp_path / "raw.csv", min_score=0.8
        )
        == 1
    )
    assert (
        firth_trainer.propose_synonyms(wordnet_directory, tmp_path / "safe.csv", min_score=0.8) == 0
    )


def test_reviewed_table_converts_to_synonym_rules(tmp_path, cli):
    pairs = (
        "sofa couch|import export|32gb 16gb|safe unsafe|two three|buy sell|=sum(a) a,b|new_york nyc"
    )
    pairs += "|tv telly"
    words = pairs.replace("|", " ").split()
    create_model(tmp_path / "m", words, np.eye(9).repeat(2, axis=0) + generate_vectors(18, 9) / 50)
    (tmp_path / "antonyms").write_text("sell,buy\n")
    table, rules = tmp_path / "table.csv", tmp_path / "rules.txt"
    assert cli("synonyms", tmp_path / "m", "-o", table, "--antonyms", tmp_path / "antonyms")[0] == 0
    rows = list(csv.reader(table.read_text("utf-8-sig").splitlines()))
    assert [row[1:3] for row in rows[1:]] == [
        ["sofa", "couch"],
        ["'=sum(a)", "a,b"],
        ["new_york", "nyc"],
        ["tv", "telly"],
    ]

    rows[-1][0] = "No"
    with table.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    assert "--force" in cli("synonyms", tmp_path / "m", "-o", table)[2]
    assert cli("synonyms", "--reviewed", table, "-o", rules)[0] == 0
    assert rules.read_text().splitlines() == [
        "sofa => sofa, couch",
        "couch => couch, sofa",
        "new_york => new_york, new york, nyc",
        "new york => new york, new_york, nyc",
        "nyc => nyc, new_york, new york",
    ]
