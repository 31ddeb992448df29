from firth.parts.registry import PARTS
from firth_trainer.part_builders.registry import PART_BUILDERS


def test_every_part_has_a_builder():
    assert PART_BUILDERS.keys() == PARTS.keys()
