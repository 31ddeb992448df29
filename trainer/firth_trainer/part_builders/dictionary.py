"""The dictionary part, which every model of text in a known language gets when it is published."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from firth.arrays import Array
from firth.errors import BadFile, InvalidRequest, quote_text
from firth.loaded_model import LoadedModel
from firth.parts.dictionary import DICTIONARY, EMPTY_DICTIONARY, NAME, Dictionary
from firth.parts.spec import PartRecord
from firth.search.spelling_hypotheses import get_dictionary
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath
from firth.text.tokenizer import RULES_VERSION, Tokenizer
from firth_trainer.corpus import general_words
from firth_trainer.part_builders.blocklist import read_entries
from firth_trainer.part_builders.spec import PartBuilder, PartContext, copy_part


def _encode_words(words: Iterable[str]) -> Array:
    return np.frombuffer(" ".join(words).encode(), np.uint8)


def _save_dictionary(
    draft: Draft,
    dictionary: Dictionary,
    protected_words: Iterable[str],
    chosen_language: str | None,
    language: str | None,
) -> PartRecord:
    """Write the bigrams of `dictionary`, `protected_words`, and the word list of `language`."""
    entries, common_words = (
        general_words.load_word_list(language) if language else (EMPTY_DICTIONARY.entries, [])
    )
    dictionary = replace(
        dictionary,
        entries=entries,
        common_text=_encode_words(common_words),
        protected_text=_encode_words(sorted(protected_words)),
    )
    for name in Dictionary.ARRAYS:
        draft.save_array(DICTIONARY.directory + name, getattr(dictionary, name))
    return {
        "language": language,
        "chosen_language": chosen_language,
        "credit": language and general_words.CREDIT,
    }


def _get_chosen_language(*sources: LoadedModel) -> str | None:
    """Return the first language that `--language` set. A detected one is detected again."""
    records = (source.manifest.parts.get(NAME, {}) for source in sources)
    return next(filter(None, (record.get("chosen_language") for record in records)), None)


def build_default_dictionary(
    draft: Draft,
    words: Sequence[str],
    tokenizer: Tokenizer,
    bigrams: tuple[Array, Array] | None,
    parent: LoadedModel | None,
    sources: Sequence[LoadedModel],
) -> dict[str, PartRecord]:
    """Write the dictionary of a new version, and return its record by name, if it has one.

    It extends the bigrams of `parent`, and keeps the protected words of `sources`.
    """
    language = chosen_language = _get_chosen_language(*sources)
    if tokenizer.kind != "ids":
        language = language or general_words.detect_list_language(words)
    if not language and not any(source.has_part(DICTIONARY) for source in sources):
        return {}
    base = get_dictionary(parent) if parent else EMPTY_DICTIONARY
    keys, pmis = base.bigram_keys, base.bigram_pmis
    if bigrams:
        keys, indexes = np.unique(np.append(keys, bigrams[0]), return_index=True)
        pmis = np.append(pmis, bigrams[1])[indexes]
    protected_words = {
        word for source in sources for word in get_dictionary(source).protected_words
    }
    dictionary = Dictionary(bigram_keys=keys, bigram_pmis=pmis)
    return {NAME: _save_dictionary(draft, dictionary, protected_words, chosen_language, language)}


def _read_protected_words(file: StrPath, encoding: str) -> set[str]:
    tokenizer = Tokenizer(keep_identifiers=True, version=RULES_VERSION)
    words = {word for entry in read_entries(file, encoding) for word in tokenizer.split(entry)}
    if not words:
        raise BadFile(f"{file} lists no words")
    return words


def build_part(
    context: PartContext,
    file: StrPath | None,
    language: str | None,
    replaces_words: bool,
    encoding: str,
) -> PartRecord:
    """Add the words of `file` to the protected words, and store the word list of `language`."""
    model = context.source
    if model.tokenizer.kind == "ids":
        raise InvalidRequest(f"{model.name} has item ids, which are never corrected")
    if language and language not in (languages := general_words.get_list_paths()):
        raise InvalidRequest(
            f"language: expected one of {', '.join(languages)}, got {quote_text(language)}",
            "language",
        )
    chosen_language = language or _get_chosen_language(model)
    language = chosen_language or general_words.detect_list_language(
        model.words.list_words(general_words.DETECTION_WORD_COUNT)
    )
    if not (language or file or replaces_words):
        raise InvalidRequest(
            f"language: cannot detect the language of {model.name}; give a code such as en",
            "language",
        )
    dictionary = get_dictionary(model)
    protected_words = _read_protected_words(file, encoding) if file else set()
    if not replaces_words:
        protected_words |= dictionary.protected_words
    return _save_dictionary(context.draft, dictionary, protected_words, chosen_language, language)


BUILDER = PartBuilder(DICTIONARY, build_part, inherit_part=copy_part)
