from tests.helpers import import_bytes
from tests.support.vector_files import BINARY, TEXT, VECTORS, WORDS, has_vectors


def test_counts_determine_word_order(tmp_path):
    (tmp_path / "t.txt").write_text("Café, café! 50 km/h in 1990. Café km/h")
    model = import_bytes(tmp_path / "m", TEXT, counts=tmp_path / "t.txt", max_words=3)
    assert model.words() == [("café", 3, 1), ("km/h", 2, 2), ("1990", 1, 3)]
    assert has_vectors(model, ["café", "km/h", "1990"], VECTORS[[2, 4, 1]])
    assert has_vectors(
        import_bytes(tmp_path / "first", BINARY, max_words=2), WORDS[:2], VECTORS[:2]
    )
