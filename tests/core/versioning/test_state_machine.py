"""Random sequences of commands on two models, checked against a record of what must hold."""

import random
import shutil

import pytest

import firth
import firth_trainer
from firth.storage.model_directory import list_versions
from firth.versioning.pruning import prune_versions
from tests.support.versions import WORDS, block_words, import_version

TEXTS = ["ann bob cyd", "halgus eve", "fay"]


class ModelMachine:
    def __init__(self, directory, seed):
        self.directory, self.random = directory, random.Random(seed)
        self.blocked = {directory / name: set() for name in ("a", "b")}
        self.embeddings_by_id, self.ids_by_pin, self.open_models = {}, {}, {}
        for model in self.blocked:
            self.train_model(None, model)

    def train_model(self, source, output, **options):
        texts = [self.random.sample(WORDS, len(WORDS)) for _ in range(10)]
        options |= {"dim": 4, "epochs": 1, "threads": 1, "drop_parts": self.random.random() < 0.3}
        firth_trainer.train(texts=texts, output=output, **options)

    def update_model(self, source, output):
        if firth.load(source).info()["method"] == "skipgram" and (source / "training").exists():
            self.train_model(None, output, from_model=source)
            self.blocked[output] |= self.blocked[source.parent]

    def import_model(self, source, output):
        import_version(output, self.random.randrange(3), drop_parts=self.random.random() < 0.3)

    def add_part(self, source, output):
        self.random.choice([firth_trainer.add_index, firth_trainer.add_neighbors])(source)

    def add_blocklist(self, source, output):
        word, replace = self.random.choice(WORDS[:5]), self.random.random() < 0.3
        block_words(source, self.directory, word, replace=replace)
        self.blocked[source.parent] = {word} | (set() if replace else self.blocked[source.parent])

    def refine_model(self, source, output):
        (pairs := self.directory / "pairs.txt").write_text("gus hal\n")
        firth_trainer.refine(source, output, synonyms=pairs)
        self.blocked[output] |= self.blocked[source.parent]

    def copy_model(self, source, output):
        copied = firth_trainer.copy_model(source, output, serving_only=self.random.random() < 0.5)
        assert get_bare_id(copied) == get_bare_id(firth.load(source))
        self.blocked[output] |= self.blocked[source.parent]

    def prune_model(self, source, output):
        prune_versions(output, self.random.randint(1, 2))

    def roll_back(self, source, output):
        if len(numbers := list_versions(output)) > 1:
            shutil.rmtree(output / str(numbers[-1]))

    def run_step(self, action):
        model, output = self.random.choices(list(self.blocked), k=2)
        action(self, model / str(self.random.choice(list_versions(model))), output)

    def check_invariants(self):
        for directory, blocked in self.blocked.items():
            for number in list_versions(directory):
                model = firth.load(pin := f"{directory}:{number}")
                self.ids_by_pin.setdefault(pin, get_bare_id(model))
                self.ids_by_pin[f"{directory}@{get_bare_id(model)}"] = get_bare_id(model)
                # One of the two was opened now, and the other when the version first appeared.
                for opened in (model, self.open_models.setdefault(pin, model)):
                    assert {entry.word for entry in opened.words()} == set(WORDS) - blocked
                    assert not blocked & dict(opened.neighbors("hal", k=7)).keys()
        for pin, content_id in self.ids_by_pin.items():
            try:
                embeddings = firth.load(pin).embed(TEXTS).tobytes()
            except firth.UnknownModel:
                continue
            assert embeddings == self.embeddings_by_id.setdefault(content_id, embeddings), pin


ACTIONS = [
    ModelMachine.train_model,
    ModelMachine.update_model,
    ModelMachine.import_model,
    ModelMachine.add_part,
    ModelMachine.add_blocklist,
    ModelMachine.refine_model,
    ModelMachine.copy_model,
    ModelMachine.prune_model,
    ModelMachine.roll_back,
]


def get_bare_id(model):
    return model.info()["content_id"].partition("@")[2]


@pytest.mark.parametrize("seed", range(2))
def test_blocked_words_stay_blocked_and_pins_keep_their_embeddings(tmp_path, seed):
    machine = ModelMachine(tmp_path, seed)
    for action in machine.random.sample(ACTIONS * 4, 4 * len(ACTIONS)):
        machine.run_step(action)
        machine.check_invariants()
