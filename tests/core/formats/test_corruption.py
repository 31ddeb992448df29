import contextlib
import io
import random
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth.formats.detect import open_vector_file
from tests.core.formats.test_arrays import ARRAYS
from tests.core.formats.test_table import MATRICES, TABLES
from tests.helpers import create_model, generate_vectors, import_bytes, read_words_and_vectors
from tests.support.exports import FORMATS


@pytest.fixture(scope="module", params=FORMATS)
def exported(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("exported")
    model = create_model(directory / "m", [f"w{i}" for i in range(30)], generate_vectors(30, 12))
    model.export(directory / "file", request.param)
    return request.param, (directory / "file").read_bytes(), *read_words_and_vectors(model)


@given(fraction=st.floats(0, 0.999))
def test_truncated_file_is_rejected(exported, fraction):
    """Truncation is undetectable only at a row boundary, if the format allows that row count."""
    format, content, words, vectors = exported
    with tempfile.TemporaryDirectory() as directory:
        try:
            model = import_bytes(Path(directory, "m"), content[: int(fraction * len(content))])
        except firth.BadFile:
            assert not Path(directory, "m").exists()
        else:
            actual, rows = read_words_and_vectors(model)
            assert format == "glove" or (format != "fasttext" and len(actual) >= len(words) - 1)
            assert actual == words[: len(actual)]
            np.testing.assert_allclose(rows, vectors[: len(rows), : rows.shape[1]], atol=1e-3)


@given(
    fraction=st.floats(0, 0.999),
    garbage=st.binary(min_size=1, max_size=8),
    removed=st.integers(0, 8),
)
def test_corrupt_file_raises_or_gives_finite_vectors(exported, fraction, garbage, removed):
    content = exported[1]
    # Biased toward the header, where corruption changes the structure.
    offset = int(fraction**3 * len(content))
    with tempfile.TemporaryDirectory() as directory:
        with contextlib.suppress(firth.BadFile, firth.TooLarge):
            model = import_bytes(
                Path(directory, "m"), content[:offset] + garbage + content[offset + removed :]
            )
            assert np.isfinite(read_words_and_vectors(model)[1]).all()
            return
        assert not Path(directory, "m").exists()


@pytest.mark.parametrize(
    "samples", [TABLES, MATRICES, ARRAYS], ids=["tables", "matrices", "arrays"]
)
def test_mutated_table_or_array_raises_only_firth_errors(tmp_path, samples):
    generator, parsed_count = random.Random(0), 0
    for _ in range(400):
        content = bytearray(generator.choice(list(samples.values())))
        for _ in range(generator.randint(1, 4)):
            offset = int(generator.random() ** 2 * len(content))
            garbage = generator.choices(b' \t\r\n,;"[]{}-.019e\0\xff', k=generator.randint(0, 3))
            content[offset : offset + generator.choice([0, 0, 1, 3, 999])] = garbage
        stream = io.BytesIO(content)
        stream.name, stream.size = "file", generator.choice([None, len(content)])
        with contextlib.suppress(firth.BadFile, firth.TooLarge):
            file = open_vector_file(stream, tmp_path, word_count=generator.choice([None, 6]))
            assert all(block.vectors.shape[1] == file.dim for block in file.read_rows())
            parsed_count += 1
    assert parsed_count
