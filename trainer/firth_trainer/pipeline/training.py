"""The training pipeline: read a corpus, train vectors, align them, and publish a version."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import orjson
import xxhash
from threadpoolctl import threadpool_limits

import firth
from firth.arrays import Floats, compute_row_norms
from firth.errors import InvalidRequest, TrainingFailed
from firth.loaded_model import LoadedModel, open_newest_model
from firth.storage.draft import Draft, create_draft
from firth.storage.matrix import VECTORS_FILE
from firth.storage.model_directory import StrPath, to_path_list
from firth_trainer.corpus.bigrams import count_bigrams
from firth_trainer.corpus.contexts import log_vocabulary
from firth_trainer.corpus.encoded import CorpusStatistics, encode_corpus
from firth_trainer.corpus.ids import MIN_ID_SHARE
from firth_trainer.corpus.training_text import TrainingText
from firth_trainer.methods.adapting import ADAPTATION
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.registry import METHODS
from firth_trainer.methods.result import (
    CONTEXTS_FILE,
    INPUTS_FILE,
    POSTPROCESSOR_FILES,
    TrainingResult,
)
from firth_trainer.methods.settings import TrainSettings, resolve_hyperparameters
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.part_builders.spec import RebuildPlan
from firth_trainer.pipeline.updating import has_weights, load_base_model
from firth_trainer.publisher.alignment import align_vectors
from firth_trainer.publisher.inheritance import check_parts, plan_rebuilds
from firth_trainer.publisher.publication import VersionContents, publish_version
from firth_trainer.publisher.rows import SUBWORD_ROWS_FILE, save_buckets, save_rows
from firth_trainer.publisher.shrinkage import check_word_count
from firth_trainer.readers.corpus import read_sources, read_texts
from firth_trainer.readers.sources import find_sources
from firth_trainer.runtime.checkpoints import Checkpoint, open_checkpoint
from firth_trainer.runtime.progress import Progress, Status, ignore_progress
from firth_trainer.runtime.resources import release_freed_memory, require_disk, require_memory

# A lower bound on the size of a file's token ids. Prose takes about 0.65.
ID_BYTES_PER_TEXT_BYTE = 0.5

log = logging.getLogger(__name__)


def train(
    paths: StrPath | Sequence[StrPath] | None = None,
    output: StrPath | None = None,
    *,
    texts: Iterable[str | Iterable[str]] | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> firth.Model:
    """Learn vectors from files, or from `texts`, and publish them as the next version of `output`.

    `texts` gives strings or lists of tokens, and is read once. The options are those of
    `firth train`, such as `dim=200` or `subwords="off"`; `--from` is `from_model`.
    """
    base, settings = (
        load_base_model(options)
        if options.get("from_model")
        else (None, TrainSettings.parse(options))
    )
    if texts is not None and settings.group_by:
        raise InvalidRequest(
            "group_by: applies only to files; give `texts` a list for each basket", "group_by"
        )
    paths, output = _resolve_paths(to_path_list(paths), output, texts, base)
    with (
        create_draft(output) as draft,
        threadpool_limits(settings.threads),
        open_checkpoint(draft, settings.checkpoint_options) as checkpoint,
    ):
        check_parts(draft.model_directory, settings)
        text = TrainingText(paths, settings, draft, progress, is_update=base is not None)
        plans = plan_rebuilds(text, base)
        text.is_needed = bool(plans)
        with _open_corpus(text, texts, settings, base) as corpus:
            log_vocabulary(corpus.words, corpus.counts)
            if not base:  # Publication checks this too, but only after training.
                check_word_count(draft.model_directory, len(corpus.words), settings)
            checkpoint.check_corpus(corpus.digest, corpus.token_count, list(map(str, paths)))
            text.settings = settings = _adapt_settings_to_ids(corpus, settings)
            digest = _compute_digest(corpus, settings)
            if settings.if_changed and (unchanged := _load_unchanged_model(text, digest, plans)):
                return unchanged
            for plan in plans:
                require_memory(
                    plan.bytes_per_token * corpus.token_count,
                    "the model has a part to rebuild from this text; give --drop-parts, or less text",
                )
            bigrams = count_bigrams(corpus)
            contents = _build_contents(corpus, draft, settings, progress, checkpoint, base)
        contents.details["digest"] = digest
        return publish_version(
            draft,
            contents._replace(bigrams=bigrams, text=text),
            settings,
            progress,
            base,
        )


def _resolve_paths(
    paths: list[StrPath], output: StrPath | None, texts: object, base: LoadedModel | None
) -> tuple[list[StrPath], StrPath]:
    """Return the corpus paths and the model directory. With `texts`, a lone path is the output."""
    if output is None and texts is not None and len(paths) == 1:
        output, paths = paths[0], []
    if output is None and base:
        output = base.version.model_directory
    if output is None:
        raise InvalidRequest("output: expected a model directory, such as models/wiki", "output")
    if bool(paths) == (texts is not None) or isinstance(texts, str):
        raise InvalidRequest("expected either corpus `paths`, or `texts` as an iterable of texts")
    return paths, output


@contextmanager
def _open_corpus(
    text: TrainingText,
    texts: Iterable[Any] | None,
    settings: TrainSettings,
    base: LoadedModel | None,
) -> Iterator[CorpusStatistics]:
    """Encode the corpus as word ranks: in the draft's work directory, or on a cluster's workers."""
    paths, draft, progress = text.paths, text.draft, text.progress
    if settings.cluster:
        from firth_trainer.distributed.driver import open_sharded_corpus

        with open_sharded_corpus(paths, settings, draft.model_directory, progress) as corpus:
            yield corpus
        return
    with find_sources(paths, draft, progress) as sources:
        text_bytes = sum(source.size or 0 for source in sources if source.suffix in (".txt", ""))
        require_disk(
            draft.model_directory,
            ID_BYTES_PER_TEXT_BYTE * text_bytes,
            "choose another disk, or give less text",
        )
        pieces = (
            read_sources(sources, settings, progress, draft.work_directory)
            if texts is None
            else read_texts(texts)
        )
        yield encode_corpus(text.copy_pieces(pieces), settings, draft.work_directory, base)


def _adapt_settings_to_ids(corpus: CorpusStatistics, settings: TrainSettings) -> TrainSettings:
    """Record a detected `ids` tokenizer. Turn default subwords off for ids, which only look alike."""
    settings = settings.model_copy(update={"tokenizer": corpus.tokenizer.kind})
    if "subwords" in settings.model_fields_set:
        return settings
    digit_share = np.mean([any(map(str.isdigit, word)) for word in corpus.words[:1000]])
    has_id_words = digit_share >= MIN_ID_SHARE and METHODS[settings.method].learns_subwords
    if settings.tokenizer != "ids" and not has_id_words:
        return settings
    log.warning("disabled subwords, since the words look like ids; --subwords 3-6 enables them")
    return settings.model_copy(update={"subwords": "off"})


def _compute_digest(corpus: CorpusStatistics, settings: TrainSettings) -> str:
    """Hash the inputs of training. An update has the same digest whichever version it starts from."""
    fields = settings.digest_fields | {"from_model": bool(settings.from_model)}
    return xxhash.xxh3_128_hexdigest(orjson.dumps([fields, corpus.digest]))


def _load_unchanged_model(
    text: TrainingText, digest: str, plans: list[RebuildPlan]
) -> firth.Model | None:
    """Return the model's newest version if it was trained from inputs with this `digest`."""
    previous = open_newest_model(text.draft.model_directory)
    if not previous or previous.manifest.details.get("digest") != digest:
        return None
    # `digest` omits the words below `min_count`, which a part may contain.
    if any(plan.text_digest and plan.text_digest != text.compute_digest() for plan in plans):
        return None
    log.info("%s already has this text and these settings", previous.name)
    return firth.load(previous.version.directory)


def _build_contents(
    corpus: CorpusStatistics,
    draft: Draft,
    settings: TrainSettings,
    progress: Progress,
    checkpoint: Checkpoint,
    base: LoadedModel | None,
) -> VersionContents:
    """Train vectors, write them into `draft`, and return the rest of the version.

    The matrices are freed on return, so that indexing can use their memory.
    """
    progress(Status("Preparing"))
    release_freed_memory()
    hyperparameters = resolve_hyperparameters(settings, corpus.counts)
    word_count = len(corpus.words) + (len(base.words) if base else 0)
    method = ADAPTATION if base and not has_weights(base) else METHODS[settings.method]
    method.check_resources(hyperparameters, word_count, draft.model_directory)
    result = _run_method(method, corpus, hyperparameters, settings, progress, checkpoint, base)

    progress(Status("Saving"))
    result = _drop_zero_vectors(result, corpus)
    words, counts = result.vocabulary or (corpus.words, corpus.counts)
    # Named dimensions must keep their axes, and an update is already in its base's space.
    rotation = (
        None
        if result.dimensions or base
        else align_vectors(draft.model_directory, words, result.vectors)
    )
    _save_matrices(result, draft, rotation)

    details = {
        "settings": settings.model_dump()
        | hyperparameters.get_manifest_record()
        | {"method": method.name},
        "tokens": corpus.token_count,
        "masked": corpus.masked,
        "loss": result.loss,
        **result.details,
    }
    scheme = settings.scheme
    if scheme and not result.subwords:
        from firth_trainer.publisher.subword_fitting import fit_subwords

        encoded_words = [word.encode() for word in words]
        scheme, details["fit"] = fit_subwords(draft, encoded_words, settings, progress)
    lists = {"phrases": corpus.phrases, "dimensions": result.dimensions or []}
    return VersionContents(words, counts, corpus.tokenizer, scheme, method.name, details, lists)


def _run_method(
    method: MethodSpec,
    corpus: Any,
    hyperparameters: Hyperparameters,
    settings: TrainSettings,
    progress: Progress,
    checkpoint: Checkpoint,
    base: LoadedModel | None,
) -> TrainingResult:
    """Train or update vectors. `corpus` is a `ShardedCorpus` on a cluster, else an `EncodedCorpus`."""
    arguments = corpus, hyperparameters, progress, checkpoint
    if base and method.update_vectors:
        return method.update_vectors(*arguments, base)
    if settings.cluster:
        from firth_trainer.distributed import driver

        return driver.train_vectors(*arguments)
    return method.train_vectors(*arguments)


def _drop_zero_vectors(result: TrainingResult, corpus: CorpusStatistics) -> TrainingResult:
    """Return `result` without the words whose vectors are zero."""
    is_nonzero = compute_row_norms(result.vectors) > 0
    if is_nonzero.all():
        return result
    if not is_nonzero.any() or not np.isfinite(result.vectors).all():
        raise TrainingFailed("training produced vectors that are all zero or not finite")
    log.warning("dropped %s words that have no context", f"{(~is_nonzero).sum():,}")
    words, counts = result.vocabulary or (corpus.words, corpus.counts)
    return result._replace(
        vectors=result.vectors[is_nonzero],
        contexts=None if result.contexts is None else result.contexts[is_nonzero],
        inputs=None if result.inputs is None else result.inputs[is_nonzero],
        vocabulary=([words[i] for i in np.flatnonzero(is_nonzero)], counts[is_nonzero]),
    )


def _save_matrices(result: TrainingResult, draft: Draft, rotation: Floats | None) -> None:
    save_rows(draft, VECTORS_FILE, result.vectors, rotation)
    if subwords := result.subwords:
        save_rows(draft, SUBWORD_ROWS_FILE, subwords.rows, rotation)
        save_buckets(draft, subwords.row_of_bucket, subwords.fingerprints)
    for name, weights in ((CONTEXTS_FILE, result.contexts), (INPUTS_FILE, result.inputs)):
        if weights is not None:
            save_rows(draft, name, weights)
    if postprocessor := result.postprocessor:
        if rotation is not None:
            postprocessor = postprocessor._replace(matrix=postprocessor.matrix @ rotation)
        for name, array in zip(POSTPROCESSOR_FILES, postprocessor, strict=True):
            draft.save_array(name, array)
