import json

import numpy as np
import pytest

import firth
from tests.helpers import import_bytes
from tests.support.vector_files import TEXT, VECTORS, WORDS, encode_npy, has_vectors

INDEXES = {word: WORDS.index(word) for word in sorted(WORDS)}
WORD_LISTS = {
    "windows.txt": "\ufeff" + "\r\n".join(WORDS) + "\r\n\r\n",
    "counts.txt": "".join(f"{word} {6 - i}\n" for i, word in enumerate(WORDS)),
    "indexes.tsv": "".join(f"{word}\t{i}\n" for word, i in INDEXES.items()),
    "metadata.tsv": "Class\tWord\n" + "".join(f"noun\t{word}\n" for word in WORDS),
    "pandas.csv": ",0\n" + "".join(f"{i},{word}\n" for i, word in enumerate(WORDS)),
    "column.csv": "word\n" + "".join(f'"{word}"\n' for word in WORDS),
    "list.json": json.dumps(WORDS),
    "vocab.json": json.dumps(INDEXES),
    "index_word.json": json.dumps({i: word for word, i in INDEXES.items()}),
    "tokenizer.json": json.dumps({"model": {"vocab": INDEXES}}),
    "words.npy": encode_npy(np.array(WORDS)),
}


@pytest.mark.parametrize("name", WORD_LISTS)
def test_word_list_is_aligned_with_rows(tmp_path, name):
    content = WORD_LISTS[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    model = import_bytes(tmp_path / "m", encode_npy(VECTORS), words=tmp_path / name)
    assert has_vectors(model, WORDS, VECTORS)


@pytest.mark.parametrize(("words", "hint"), [(["word", *WORDS], "header"), (WORDS[1:], "padding")])
def test_word_list_of_other_length_is_rejected(tmp_path, words, hint):
    (path := tmp_path / "words").write_text("\n".join(words))
    with pytest.raises(firth.BadFile, match=f"{len(words)} words, but .* 6 rows.*{hint}"):
        import_bytes(tmp_path / "m", encode_npy(VECTORS), words=path, max_words=2)
    assert not (tmp_path / "m").exists()


def test_word_list_is_rejected_for_file_with_keys(tmp_path):
    (path := tmp_path / "words").write_text("\n".join(WORDS))
    with pytest.raises(firth.InvalidRequest, match="omit --words"):
        import_bytes(tmp_path / "m", TEXT, words=path)
