"""The affect ratings of a word."""

from typing import TypedDict, override

from pydantic import Field

from firth.loaded_model import LoadedModel
from firth.parts.affect import AFFECT, Scale
from firth.queries.base import Query, Reply, Table, Word
from firth.replies import Answer
from firth.results import Affect


class AffectScales(TypedDict):
    valence: Scale
    arousal: Scale
    dominance: Scale


class AffectAnswer(Answer):
    valence: float
    arousal: float
    dominance: float
    scales: AffectScales


class AffectQuery(Query):
    """The predicted valence, arousal and dominance of a word."""

    name = "affect"
    reply_type = AffectAnswer
    example = {"word": "thunderstorm"}
    required_part = AFFECT

    word: Word = Field(description="A word, known or not.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return 50

    @override
    def prepare(self, model: LoadedModel) -> AffectAnswer:
        regression = model.get_part(AFFECT)
        scales = regression.scales
        resolved = self.resolve_input(model, self.word, "word")
        valence, arousal, dominance = (
            regression.predict_ratings(resolved.unit_vector).round(4).tolist()
        )
        return {
            "inputs": [resolved.reply],
            "valence": valence,
            "arousal": arousal,
            "dominance": dominance,
            "scales": {"valence": scales[0], "arousal": scales[1], "dominance": scales[2]},
        }

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Affect:
        return Affect(*(reply[scale] for scale in Affect._fields)).attach_inputs(reply["inputs"])

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        return super().tabulate_reply({scale: reply[scale] for scale in Affect._fields})
