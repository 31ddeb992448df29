"""The `refine` step: open a model, counter-fit its vectors, and publish a new version."""

import logging
from typing import Any

import numpy as np

import firth
from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel, open_model
from firth.storage.draft import create_draft
from firth.storage.manifest import TRAINING_DIRECTORY
from firth.storage.model_directory import StrPath
from firth_trainer.lexicon.counter_fitting import counter_fit
from firth_trainer.lexicon.pairs import RankPairs, list_wordnet_pairs, read_pairs
from firth_trainer.publisher.inheritance import check_parts
from firth_trainer.publisher.publication import VersionContents, publish_version
from firth_trainer.publisher.rows import get_vectors_path, open_row_writer
from firth_trainer.runtime.progress import Progress, ignore_progress
from firth_trainer.settings import BuildSettings
from firth_trainer.settings.lexicon import RefineSettings

log = logging.getLogger(__name__)


def refine(
    model: StrPath, output: StrPath, *, progress: Progress = ignore_progress, **options: Any
) -> firth.Model:
    """Publish the model, with its vectors refined, as the next version of `output`.

    Pairs come from the `synonyms` and `antonyms` files or, without either, from the WordNet part.
    """
    settings, base = RefineSettings.parse(options), open_model(model)
    base.version.verify_checksums(
        n for n in base.manifest.files if not n.startswith(TRAINING_DIRECTORY)
    )
    synonyms, antonyms = _collect_pairs(base, settings)
    # Each pair is present in both orders.
    details = {"refined": base.name, "synonyms": len(synonyms) // 2, "antonyms": len(antonyms) // 2}
    log.info("pairs of synonyms: {synonyms:,}; of antonyms: {antonyms:,}".format_map(details))
    with create_draft(output) as draft:
        check_parts(draft.model_directory, build_settings := BuildSettings(force=settings.force))
        # Only the words that are in a pair move. `pairs` indexes their sorted `ranks`.
        ranks, pairs = np.unique(sorted(synonyms) + sorted(antonyms), return_inverse=True)
        synonym_pairs, antonym_pairs = np.split(pairs.reshape(-1, 2), [len(synonyms)])
        refined = counter_fit(
            base.matrix.get_unit_rows(ranks), synonym_pairs, antonym_pairs, progress
        )
        refined *= base.matrix.norms[ranks, None]
        with open_row_writer(get_vectors_path(draft), base.manifest.dim) as writer:
            for block in base.matrix.split_blocks():
                vectors = base.matrix.get_rows(block).copy()
                in_block = slice(*ranks.searchsorted([block.start, block.stop]))
                vectors[ranks[in_block] - block.start] = refined[in_block]
                writer.append(vectors)
        draft.link_files(base.version, "subwords/", "phrases/")
        contents = VersionContents(
            base.words.list_words(),
            base.counts,
            base.tokenizer,
            base.manifest.subwords,
            "refine",
            details,
            {},
        )
        return publish_version(draft, contents, build_settings, progress, parent=base)


def _collect_pairs(model: LoadedModel, settings: RefineSettings) -> tuple[RankPairs, RankPairs]:
    """Return the synonym and antonym pairs that are not withheld. A pair in both is an antonym."""
    files = settings.synonyms, settings.antonyms, settings.withhold
    synonyms, antonyms, withheld = (read_pairs(model, file, settings.encoding) for file in files)
    if not (settings.synonyms or settings.antonyms):
        synonyms, direct, opposites = list_wordnet_pairs(model, "synonyms", "antonyms", "opposites")
        antonyms = direct | (opposites - synonyms)
    if not (synonyms | antonyms) - withheld:
        raise InvalidRequest(
            f"cannot refine {model.name}: every pair is withheld or has an unknown word"
        )
    return synonyms - antonyms - withheld, antonyms - withheld
