"""The options and the plan with which a retrain rebuilds the language model."""

from pathlib import Path

from firth.loaded_model import LoadedModel
from firth.parts.lm.stream import NAME
from firth.parts.spec import PartRecord
from firth_trainer.corpus.training_text import TrainingText
from firth_trainer.part_builders.lm.kneser_ney import estimate_bytes_per_token
from firth_trainer.part_builders.spec import RebuildPlan
from firth_trainer.part_builders.text_origin import must_rebuild, translate_missing_extra
from firth_trainer.settings.language_model import LanguageModelSettings


def load_settings(record: PartRecord) -> LanguageModelSettings:
    """Return the part's options, without a `validation` file that no longer exists."""
    # Format 1 stores only the kind and the order.
    options = dict(record.get("options") or {"kind": record["kind"]})
    if "options" not in record and record["order"]:
        options["order"] = record["order"]
    if options.get("validation") and not Path(options["validation"]).exists():
        del options["validation"]
    return LanguageModelSettings.parse(options)


def plan_rebuild(source: LoadedModel, text: TrainingText) -> RebuildPlan | None:
    record = source.manifest.parts[NAME]
    if not must_rebuild(record, text):
        return None
    settings = load_settings(record)
    if settings.kind != "ngram":
        with translate_missing_extra(NAME, source):
            from firth_trainer.part_builders.lm import neural  # noqa: F401
    digest = record.get("text", {}).get("digest")
    return RebuildPlan(estimate_bytes_per_token(settings.order), digest)
