"""`firth embed`, and a command for each query, generated from the query's class."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import firth
from firth.errors import quote_text
from firth.formats.word2vec import format_rows
from firth.loaded_model import open_model
from firth.queries.base import Query, Reply
from firth.rendering.text import format_cell
from firth.storage.files import write_atomically
from firth_cli.options import ForceOption, JsonOption, ModelArgument, add_options
from firth_cli.output import print_json, print_table
from firth_cli.progress import print_notice

MAX_LISTED_TEXTS = 20

_SOURCE_DESCRIPTIONS = {"subwords": "its n-grams", "tokens": "the mean of {!r}", "spelling": "{!r}"}


def _print_input_notices(reply: Reply) -> None:
    """Print how each input that is not in the vocabulary was resolved."""
    for resolved in reply.get("inputs", ()):
        if resolved["source"] in _SOURCE_DESCRIPTIONS:
            source = _SOURCE_DESCRIPTIONS[resolved["source"]].format(resolved["word"])
            missing = (
                f", without {', '.join(resolved['missing'])}" if resolved.get("missing") else ""
            )
            print_notice(f"{resolved['text']!r} is not in the vocabulary; using {source}{missing}")
        elif resolved["source"] == "text" and resolved["missing"]:
            print_notice(f"ignored {quote_text(' '.join(resolved['missing']))}")


def _run_query(query_class: type[Query], model: str, json: bool, options: dict[str, Any]) -> Reply:
    """Execute a query and return its reply. Print the reply if `json`, else notices of its inputs."""
    try:
        query, loaded_model = query_class.parse(options), open_model(model)
        reply = query.execute(loaded_model) if json else query.execute_for_table(loaded_model)
    except firth.InvalidRequest as error:
        if error.param in query_class.positional_parameters:
            error.param = None  # Otherwise `format_error` would write it as a flag.
        raise
    if json:
        print_json({"model": loaded_model.name, **reply})
    else:
        _print_input_notices(reply)
    return reply


def _print_tables(query_class: type[Query], reply: Reply) -> None:
    for table in query_class.tabulate_reply(reply):
        print_table([format_cell(value) for value in row] for row in table)


def build_command(query_class: type[Query]) -> Callable[..., None]:
    def run_query(model: ModelArgument, json: JsonOption = False, **options: Any) -> None:
        reply = _run_query(query_class, model, json, options)
        if not json:
            _print_tables(query_class, reply)

    def run_projection(
        model: ModelArgument,
        json: JsonOption = False,
        output: Annotated[
            Path | None,
            typer.Option("--output", "-o", metavar="FILE.svg", help="Draw the map in this file."),
        ] = None,
        force: ForceOption = False,
        **options: Any,
    ) -> None:
        if output and output.suffix.lower() != ".svg":
            raise firth.InvalidRequest(
                f"output: expected a file name that ends in .svg, got {output.name!r}", "output"
            )
        reply = _run_query(query_class, model, json, options)
        if output:
            with write_atomically(output, force) as file:
                file.write(query_class.parse_reply(reply).to_svg().encode())
        elif not json:
            _print_tables(query_class, reply)

    decorate = add_options(query_class, query_class.positional_parameters, skip={"vector"})
    return decorate(run_projection if query_class.name == "projection" else run_query)


def _read_stdin_lines() -> list[str]:
    """Return the input's lines. Only trailing blank ones are dropped, so rows match lines."""
    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "surrogateescape").read().rstrip()
    return text.split("\n") if text else []


def embed_texts(
    model: ModelArgument,
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]...", help="By default, each line of standard input."),
    ] = None,
    json: JsonOption = False,
) -> None:
    vectors, unusable = firth.load(model).embed_with_report(texts or _read_stdin_lines())
    if unusable:
        numbers = ", ".join(str(index + 1) for index in unusable[:MAX_LISTED_TEXTS])
        rest = ", ..." * (len(unusable) > MAX_LISTED_TEXTS)
        print_notice(
            f"no usable token in {len(unusable):,} of {len(vectors):,} texts ({numbers}{rest});"
            " their vectors match nothing well"
        )
    if json:
        print_json(vectors)
    else:
        for vector in vectors:
            print(format_rows(vector[None], b" ")[0].decode())
