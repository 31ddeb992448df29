"""Synonym rules in Solr's format, which Elasticsearch and OpenSearch also read."""

import logging
import re
from collections import defaultdict
from collections.abc import Container
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

from firth.errors import InvalidRequest, quote_text
from firth.storage.files import write_atomically
from firth.storage.model_directory import StrPath, parse_path
from firth_trainer.lexicon.analysis import ENGLISH_STOP_WORDS, analyze_term, find_analysis_fault
from firth_trainer.readers.decoding import read_lines
from firth_trainer.readers.review_table import read_decisions
from firth_trainer.settings.lexicon import RuleSettings

_INNER_UNDERSCORE = re.compile(r"(?<=[^\W_])_(?=[^\W_])")

log = logging.getLogger(__name__)


def _read_stop_words(source: str, encoding: str) -> Container[str]:
    """Return a named list, or the words of a file in Solr's or Snowball's format."""
    if source in ("english", "none"):
        return ENGLISH_STOP_WORDS if source == "english" else ()
    lines = (re.split("[#|]", line)[0] for line in read_lines(source, encoding))
    return {token for line in lines for token in analyze_term(line)}


def _check_output_path(table: Path, rules: Path) -> None:
    if rules.suffix.lower() in (".csv", ".tsv") or rules.resolve() == table.resolve():
        raise InvalidRequest(
            f"output: expected a file for rules, such as synonyms.txt, got the table {rules};"
            " to update a table, run `firth synonyms MODEL --previous TABLE`",
            "output",
        )


def write_synonym_rules(table: StrPath, rules: StrPath, **options: Any) -> int:
    """Write a rule for each term of the table's accepted pairs, and return the number of rules.

    Each term expands to its direct partners only, so a ~ b and b ~ c do not imply a ~ c. Terms that
    do not survive analysis are omitted and logged. The options are `stop_words`, `encoding` and `force`.
    """
    settings = RuleSettings.parse(options)
    _check_output_path(parse_path(table), parse_path(rules))
    stop_words = _read_stop_words(settings.stop_words, settings.encoding)

    @cache
    def list_forms(term: str) -> list[str]:
        # An underscore is part of an identifier such as max_size, or joins an imported phrase.
        forms = []
        for form in dict.fromkeys([term, _INNER_UNDERSCORE.sub(" ", term)]):
            if fault := find_analysis_fault(form, stop_words):
                log.warning("left out %s: %s", quote_text(form), fault)
            else:
                forms.append(form.replace(",", r"\,"))  # No other reserved character survives.
        return forms

    outputs: dict[str, dict[str, None]] = defaultdict(dict)
    for word, synonym, is_accepted, _ in read_decisions(table, settings.encoding).values():
        if is_accepted and all(pair := [list_forms(word), list_forms(synonym)]):
            for forms, partner_forms in permutations(pair):
                for form in forms:
                    outputs[form] |= dict.fromkeys([form, *forms, *partner_forms])
    with write_atomically(Path(rules), settings.force) as file:
        file.writelines(
            f"{form} => {', '.join(terms)}\n".encode() for form, terms in outputs.items()
        )
    return len(outputs)
