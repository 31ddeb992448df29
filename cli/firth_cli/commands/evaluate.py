"""`firth evaluate`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import firth_trainer
from firth.errors import InvalidRequest
from firth.storage.model_directory import parse_reference
from firth_cli.options import JsonOption, add_options
from firth_cli.output import print_json, print_table
from firth_cli.progress import print_notice
from firth_trainer.evaluation.scores import BASELINES, Result, Score
from firth_trainer.evaluation.sets import get_set_name
from firth_trainer.settings.evaluation import EvaluateSettings

BELOW_THRESHOLD_STATUS = 3


def _format_score(score: Score) -> str:
    covered = f"{score.covered}/{score.total}"
    if score.score is None or score.interval is None:
        return f"    - on {covered}"
    return f"{score.score:5.1f} [{score.interval[0]:.1f}, {score.interval[1]:.1f}] on {covered}"


def _tabulate_results(results: list[Result], model_count: int) -> Iterator[list[str]]:
    row_count = len(results) // model_count
    yield ["set", "measure", *(result.model for result in results[::row_count])]
    for row in (results[i::row_count] for i in range(row_count)):
        yield [row[0].set, row[0].measure, *map(_format_score, row)]
        for section in row[0].sections:
            yield [f"  {section}", "", *(_format_score(result.sections[section]) for result in row)]


def _parse_threshold(rule: str, sets: list[str]) -> tuple[str, float]:
    name, _, min_score = rule.rpartition("=")
    names = [
        get_set_name(path) for path in sets if name in (path, Path(path).name, get_set_name(path))
    ]
    with suppress(ValueError):
        if names and math.isfinite(float(min_score)):
            return names[0], float(min_score)
    choices = ", ".join(map(get_set_name, sets))
    raise InvalidRequest(
        f"--fail-under: expected SET=SCORE, with SCORE out of 100 and SET one of {choices};"
        f" got {rule!r}"
    )


@add_options(EvaluateSettings)
def evaluate_models(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Models, or versions of one.")
    ],
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FILE...", help="Analogies, or pairs of words with ratings."),
    ] = None,
    fail_under: Annotated[
        list[str] | None,
        typer.Option(metavar="SET=SCORE", help="Exit with 3 if a model scores less, out of 100."),
    ] = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    # An option takes one value, so `b` and `c` in `--set a b c` are parsed as models. Unlike
    # models, they are not directories.
    files = [
        name
        for name in models[1:]
        if (not parse_reference(name)[0].is_dir() and Path(name).suffix) or Path(name).is_file()
    ]
    models, sets = [name for name in models if name not in files], [*(sets or ()), *files]
    scored_sets = [options["test"]] if "test" in options else sets
    thresholds = dict(_parse_threshold(rule, scored_sets) for rule in fail_under or ())
    results = firth_trainer.evaluate(models, sets, **options)
    if json:
        print_json({"results": results})
    else:
        print_table(_tabulate_results(results, len(models) + ("task" in options)))
    failures = [
        result
        for result in results
        if result.set in thresholds
        and result.measure != "3cosmul"
        and result.model not in BASELINES
        and (result.score is None or result.score < thresholds[result.set])
    ]
    for failure in failures:
        print_notice(
            f"{failure.model} scores {failure.score} on {failure.set}, under {thresholds[failure.set]:g}"
        )
    if failures:
        raise typer.Exit(BELOW_THRESHOLD_STATUS)
