import numpy as np

from firth_trainer import train
from tests.helpers import FAST_OPTIONS, generate_topic_lines


def test_phrases_are_learned_and_used_in_queries_and_texts(tmp_path):
    place_names = ["New York", "new york city", "Hong Kong", "", "", "", "", ""]
    lines = [
        f"{a} {place_names[i % 8]} {b}"
        for i, (a, b) in enumerate(zip(*[iter(generate_topic_lines())] * 2, strict=True))
    ]
    model = train(texts=lines, output=tmp_path / "m", phrases=True, **FAST_OPTIONS)
    counts = {entry.word: entry.count for entry in model.words() if "_" in entry.word}
    assert counts == {"new_york": 75, "new_york_city": 75, "hong_kong": 75}
    assert model.resolve("New York").word == "new_york"
    assert model.resolve("plum New York City Hong Kong").word == "plum new_york_city hong_kong"
    np.testing.assert_array_equal(*model.embed(["a Hong Kong plum", "a hong_kong plum"]))
