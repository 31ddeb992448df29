"""`firth compare`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

import firth_trainer
from firth_cli.options import JsonOption, add_options
from firth_cli.output import print_json, print_table
from firth_trainer.comparison.results import Change, Comparison
from firth_trainer.settings.comparison import CompareSettings

PRINTED_WORD_COUNT = 8


def _format_words(words: list[str]) -> str:
    examples = " ".join(words[:PRINTED_WORD_COUNT]) + " ..." * (len(words) > PRINTED_WORD_COUNT)
    return f"{len(words):,}: {examples}" if words else "0"


def _tabulate_summary(comparison: Comparison) -> Iterator[tuple[str, str]]:
    yield "models", f"{comparison.a} to {comparison.b}"
    yield "shared", f"{comparison.shared:,}"
    yield "added", _format_words(comparison.added)
    yield "removed", _format_words(comparison.removed)
    if comparison.overlap is not None:
        yield "overlap", f"{comparison.overlap:.0%} of a frequent word's neighbours are the same"
    yield "changed", comparison.describe_changes()


def _tabulate_changes(changes: list[Change]) -> Iterator[tuple[str, ...]]:
    for change in changes:
        score = "-" if change.score is None else f"{change.score:.1f}"
        remark = "" if change.significant or change.score is None else "(typical)"
        before, after = (
            " ".join(words[:PRINTED_WORD_COUNT]) or "-" for words in (change.before, change.after)
        )
        yield change.word, score, "before", before
        yield "", remark, "after", after


@add_options(CompareSettings)
def compare_models(
    a: Annotated[str, typer.Argument(metavar="A", help="The earlier model, or version.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The later one, of any dimension.")],
    json: JsonOption = False,
    **options: Any,
) -> None:
    comparison = firth_trainer.compare_models(a, b, **options)
    if json:
        print_json(comparison)
        return
    if "word" not in options:
        print_table(_tabulate_summary(comparison))
        if comparison.changed:
            print()
    print_table(_tabulate_changes(comparison.changed))
