"""Builds Firth models: `train` learns one from text, and `import_vectors` converts one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Type checkers read the imports. At run time each function is imported on first use, since
# several need no Numba, FAISS or SciPy.
if TYPE_CHECKING:
    from firth_trainer.comparison.compare import compare_models as compare_models
    from firth_trainer.evaluation.evaluate import evaluate as evaluate
    from firth_trainer.lexicon.refining import refine as refine
    from firth_trainer.lexicon.review import propose_synonyms as propose_synonyms
    from firth_trainer.lexicon.rules import write_synonym_rules as write_synonym_rules
    from firth_trainer.pipeline.copying import copy_model as copy_model
    from firth_trainer.pipeline.coverage import measure_coverage as measure_coverage
    from firth_trainer.pipeline.importing import import_vectors as import_vectors
    from firth_trainer.pipeline.parts import add_affect as add_affect
    from firth_trainer.pipeline.parts import add_blocklist as add_blocklist
    from firth_trainer.pipeline.parts import add_contexts as add_contexts
    from firth_trainer.pipeline.parts import add_dictionary as add_dictionary
    from firth_trainer.pipeline.parts import add_index as add_index
    from firth_trainer.pipeline.parts import add_lm as add_lm
    from firth_trainer.pipeline.parts import add_neighbors as add_neighbors
    from firth_trainer.pipeline.parts import add_synonyms as add_synonyms
    from firth_trainer.pipeline.parts import add_texts as add_texts
    from firth_trainer.pipeline.parts import add_topics as add_topics
    from firth_trainer.pipeline.parts import add_wordnet as add_wordnet
    from firth_trainer.pipeline.training import train as train
else:
    _NAMES_BY_MODULE = {
        "comparison.compare": ["compare_models"],
        "evaluation.evaluate": ["evaluate"],
        "lexicon.refining": ["refine"],
        "lexicon.review": ["propose_synonyms"],
        "lexicon.rules": ["write_synonym_rules"],
        "pipeline.copying": ["copy_model"],
        "pipeline.coverage": ["measure_coverage"],
        "pipeline.importing": ["import_vectors"],
        "pipeline.parts": [
            "add_affect",
            "add_blocklist",
            "add_contexts",
            "add_dictionary",
            "add_index",
            "add_lm",
            "add_neighbors",
            "add_synonyms",
            "add_texts",
            "add_topics",
            "add_wordnet",
        ],
        "pipeline.training": ["train"],
    }
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
