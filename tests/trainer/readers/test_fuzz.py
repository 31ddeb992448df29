import random
from contextlib import suppress

import pytest

import firth
from tests.support.corpus_files import read_file_lines
from tests.trainer.readers.test_formats import BINARY_FILES, TEXT_FILES

SAMPLES = {name: text.encode() for name, text in TEXT_FILES.items()} | {
    "t.csv": b'Title\nid,type,text\n1,a,"one, two three four"\n2,b,five six\n',
    "t.tsv": b'1\ta\t"one two\n2\tb\tthree\n',
    "baskets.csv": b"1,2\n3\n4,5,6\n",
    "t.parquet": BINARY_FILES["train.parquet"],
}
INSERTIONS = [*(bytes([byte]) for byte in b'\n\r\t ",;|#<>[]{}:\\0'), b"\n\n", b"<!--", b"null"]


def mutate_bytes(content, rng):
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, len(content))
        end = start + rng.choice([0, 1, 1, 5, 1000])
        content = content[:start] + rng.choice(INSERTIONS) * rng.randint(0, 2) + content[end:]
    return content


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_file_is_read_or_refused(name):
    rng = random.Random(name)
    for _ in range(100):
        options = {"skip_bad_records": rng.random() < 0.5, "text_field": rng.choice([None, "2"])}
        with suppress(firth.BadFile, firth.TooLarge):
            lines = read_file_lines(name, mutate_bytes(SAMPLES[name], rng), **options)
            assert "\0" not in "".join(lines).encode().decode()
