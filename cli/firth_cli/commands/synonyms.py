"""`firth synonyms`."""

from typing import Annotated, Any

import typer

import firth_trainer
from firth.errors import InvalidRequest
from firth_cli.options import add_options
from firth_cli.output import escape_controls
from firth_cli.progress import report_progress
from firth_trainer.runtime.flags import format_flag
from firth_trainer.settings.lexicon import RuleSettings, SynonymCommandSettings, SynonymSettings


@add_options(SynonymCommandSettings)
def write_synonyms(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="The model that proposes the pairs.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="By default, synonyms.csv or synonyms.txt."
        ),
    ] = None,
    reviewed: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Write rules from this reviewed table.")
    ] = None,
    **options: Any,
) -> None:
    if bool(model) == bool(reviewed):
        raise InvalidRequest(
            "expected either MODEL to propose pairs, or --reviewed TABLE to write rules;"
            " to carry a review over to a new table, pass MODEL --previous TABLE"
        )
    if unused := options.keys() - (SynonymSettings if model else RuleSettings).model_fields.keys():
        step = "--reviewed" if model else "MODEL"
        raise InvalidRequest(f"{format_flag(min(unused))} applies only with {step}")
    if model:
        output = output or "synonyms.csv"
        with report_progress() as progress:
            count = firth_trainer.propose_synonyms(model, output, progress=progress, **options)
        summary = f"{count:,} new pairs; review them, then run `firth synonyms --reviewed {output}`"
    else:
        output = output or "synonyms.txt"
        summary = f"{firth_trainer.write_synonym_rules(reviewed or '', output, **options):,} rules"
    print(escape_controls(f"{output}: {summary}"))
