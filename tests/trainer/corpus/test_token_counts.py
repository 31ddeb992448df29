import pytest

import firth
from firth.loaded_model import open_model
from tests.helpers import are_models_identical, get_data_path, read_words_and_vectors
from tests.support.corpus_files import TEXT, train_on_file


def test_item_ids_are_preserved(tmp_path):
    text = b"SKU-1 sku-1 5551234567 a@b.co\n" * 20
    model = train_on_file(tmp_path, "ids.txt", text, tokenizer="whitespace", subwords="off")
    assert read_words_and_vectors(model)[0] == ["SKU-1", "sku-1", "5551234567", "a@b.co"]
    with pytest.raises(firth.UnknownWord):
        model.vector("Sku-1")


def test_overlong_tokens_are_skipped_and_counted(clean_model, tmp_path, caplog):
    text = TEXT + "x" * 101 + "\n" + "y" * 1_300_000
    assert are_models_identical(train_on_file(tmp_path, "t.txt", text.encode()), clean_model)
    assert "tokens of more than 100 characters" in caplog.text


def test_unsegmented_chinese_line_loses_no_character(tmp_path):
    text = get_data_path("corpus/wiki-zh.txt").read_text("utf-8")
    train_on_file(
        tmp_path, "zh.txt", "".join(text.split()).encode(), epochs=1, keep_identifiers=True
    )
    stored = open_model(tmp_path / "m")
    counts = zip(stored.words.list_words(), stored.counts, strict=True)
    assert sum(word.count("国") * count for word, count in counts) == text.count("国")
