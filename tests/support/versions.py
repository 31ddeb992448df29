"""Tiny models and blocklists for the tests of versioning."""

import firth
import firth_trainer
from tests.helpers import create_model, generate_vectors

WORDS = ["ann", "bob", "cyd", "dee", "eve", "fay", "gus", "hal"]


def import_version(directory, seed=0, word_count=8, **options):
    vectors = generate_vectors(word_count, 4, seed)
    return create_model(directory, WORDS[:word_count], vectors, **options)


def block_words(reference, tmp_path, *words, **options):
    path = tmp_path / f"list-{'-'.join(words)}.txt"
    path.write_text("\n".join(words))
    return firth_trainer.add_blocklist(reference, path, **options)


def list_blocked_words(model):
    """Return the words that `model`, which may be a reference, omits from its listing."""
    model = model if isinstance(model, firth.Model) else firth.load(model)
    return set(WORDS) - {entry.word for entry in model.words()}


def corrupt_file(path):
    """Flip a bit in a new copy of `path`, so that other versions' links to it stay intact."""
    content = bytearray(path.read_bytes())
    content[-2] ^= 1
    path.unlink()
    path.write_bytes(content)
