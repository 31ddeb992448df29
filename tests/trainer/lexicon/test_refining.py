import firth
import firth_trainer
from tests.helpers import read_words_and_vectors


def test_refine_with_wordnet_moves_synonyms_and_antonyms(wordnet_directory, tmp_path):
    before, after = (
        firth.load(wordnet_directory),
        firth_trainer.refine(wordnet_directory, tmp_path / "refined"),
    )
    assert after.similarity("car", "automobile") > before.similarity("car", "automobile") + 0.3
    assert after.similarity("hot", "cold") < before.similarity("hot", "cold") - 0.3
    assert after.vector("rodent").tobytes() == before.vector("rodent").tobytes()
    assert after.relations("mice").lemmas == ["mouse"]


def test_refine_with_custom_pairs_preserves_subwords_and_blocklist(topics_copy, tmp_path, cli):
    for name, text in {
        "synonyms": "plum, brake\ncello,ridge\n",
        "antonyms": "plum\tpeach\n",
        "test": "ridge cello 3.5\n",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "blocked").write_text("melon")
    before = firth_trainer.add_blocklist(topics_copy, tmp_path / "blocked")
    files = [
        "--synonyms",
        tmp_path / "synonyms",
        "--antonyms",
        tmp_path / "antonyms",
        "--withhold",
        tmp_path / "test",
    ]
    assert cli("refine", topics_copy, "-o", tmp_path / "new", *files)[0] == 0
    after = firth.load(tmp_path / "new")
    assert after.similarity("plum", "brake") > before.similarity("plum", "brake") + 0.3
    assert after.similarity("plum", "peach") < before.similarity("plum", "peach") - 0.3
    assert after.similarity("cello", "ridge") == before.similarity("cello", "ridge")
    assert after.vector("violins").tobytes() == before.vector("violins").tobytes()
    assert read_words_and_vectors(after)[0] == read_words_and_vectors(before)[0]
    assert "firth add wordnet" in cli("refine", topics_copy, "-o", tmp_path / "other")[2]
