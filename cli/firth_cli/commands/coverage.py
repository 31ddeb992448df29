"""`firth coverage`."""

from typing import Any

import typer

import firth_trainer
from firth_cli.options import CorpusArgument, JsonOption, ModelArgument, add_options
from firth_cli.output import escape_controls, print_json, print_table
from firth_cli.progress import print_notice, report_progress
from firth_trainer.settings.coverage import CoverageCommandSettings


@add_options(CoverageCommandSettings)
def print_coverage(
    model: ModelArgument, corpus: CorpusArgument, json: JsonOption = False, **options: Any
) -> None:
    min_coverage = CoverageCommandSettings.parse(options).fail_under
    options.pop("fail_under", None)
    with report_progress() as progress:
        report = firth_trainer.measure_coverage(model, corpus, progress=progress, **options)
    if json:
        print_json(report)
    else:
        print(
            f"{escape_controls(report['model'])} knows {report['coverage']:.2%} of"
            f" {report['tokens']:,} tokens; {report['unknown_words']:,} distinct words are unknown"
        )
        print_table([entry["word"], entry["count"]] for entry in report["unknown"])
    if report["coverage"] < min_coverage:
        print_notice(
            f"expected a coverage of at least {min_coverage:g}, got {report['coverage']:.6g};"
            " retrain the model on recent text"
        )
        raise typer.Exit(1)
