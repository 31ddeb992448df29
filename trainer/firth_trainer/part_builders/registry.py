"""The registry of part builders. Its keys equal those of `firth.parts.registry.PARTS`."""

from firth.parts.encoder import ENCODER
from firth_trainer.part_builders import affect, contexts, dictionary, neighbors, synonyms, wordnet
from firth_trainer.part_builders.lm import builder as language_model
from firth_trainer.part_builders.spec import PartBuilder
from firth_trainer.part_builders.texts import builder as texts
from firth_trainer.part_builders.topics import builder as topics

PART_BUILDERS = {
    builder.spec.name: builder
    for builder in (
        affect.BUILDER,
        contexts.BUILDER,
        dictionary.BUILDER,
        PartBuilder(ENCODER, build_part=None, inherit_part=None),
        language_model.BUILDER,
        neighbors.BUILDER,
        synonyms.BUILDER,
        texts.BUILDER,
        topics.BUILDER,
        wordnet.BUILDER,
    )
}
