from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth_trainer import train
from firth_trainer.corpus.cooccurrence import Cooccurrences
from tests.helpers import are_models_identical


@given(
    st.lists(st.integers(-1, 6), max_size=200),
    st.integers(1, 5),
    st.sampled_from([64, 600, 1 << 20]),
)
def test_counts_match_naive_loop_for_any_memory_limit(tmp_path_factory, ids, window, memory):
    weights, expected = 1 / np.arange(1, window + 1, dtype=np.float32), Counter()
    for i, word in enumerate(ids):
        for distance in range(1, min(window, i) + 1):
            if -1 not in ids[i - distance : i + 1]:
                expected[word, ids[i - distance]] += weights[distance - 1]
                expected[ids[i - distance], word] += weights[distance - 1]
    blocks = np.array_split(np.array(ids, np.int32), 3)
    pairs = Cooccurrences(blocks, 7, weights, tmp_path_factory.mktemp("spill"), memory)
    actual = [
        ((row, column), count)
        for block in pairs.iterate_symmetric_blocks()
        for row, column, count in block.tolist()
    ]
    assert sorted(actual) == [
        (pair, pytest.approx(count, rel=1e-5)) for pair, count in sorted(expected.items())
    ]


def test_spilling_to_disk_gives_identical_model(tmp_path):
    lines = [
        " ".join(f"w{i}" for i in row)
        for row in np.random.default_rng(0).integers(900, size=(3000, 20))
    ]
    a, b = (
        train(texts=lines, output=tmp_path / f"m{m}", method="counts", dim=50, memory=m)
        for m in (1, 500)
    )
    assert are_models_identical(a, b)
