"""The entry point. A command's module is imported only when it is run, so that `--help` is quick."""

import atexit
import gc
import io
import sys
from pkgutil import resolve_name
from typing import Annotated, Any, NoReturn

import typer

from firth.queries import QUERIES
from firth_cli.output import escape_controls

# For each panel of the help: a command's name, its `module:attribute` and its summary.
COMMANDS = {
    "Make a model": [
        ("train", "train:train_model", "Learn vectors from text."),
        (
            "import",
            "import_:import_vectors",
            "Convert word2vec, GloVe or fastText vectors, or an encoder.",
        ),
        ("add", "add:app", "Add a part to a model, as a new version."),
        ("refine", "refine:refine_model", "Pull synonyms together and push antonyms apart."),
    ],
    "Serve": [
        ("serve", "serve:serve_models", "Serve models over HTTP."),
        ("demo", "serve:run_demo", "Train a small model, with no download, and serve it."),
    ],
    "Ask": [
        *((name, "query:build_command", summary) for name, summary in QUERIES.summaries.items()),
        ("embed", "query:embed_texts", "A vector for each text."),
    ],
    "Manage": [
        (
            "evaluate",
            "evaluate:evaluate_models",
            "Score models on analogies, rated pairs or your own task.",
        ),
        ("coverage", "coverage:print_coverage", "The share of a corpus that a model knows."),
        ("compare", "compare:compare_models", "Show what changed between two models."),
        ("info", "info:print_info", "Describe a model."),
        ("export", "export:export_model", "Write a model in another tool's format."),
        (
            "synonyms",
            "synonyms:write_synonyms",
            "Write synonyms to review, then rules for a search engine.",
        ),
        ("copy", "copy:copy_model", "Verify a version, and publish it in another model."),
        ("prune", "prune:prune_model", "Delete a model's older versions."),
    ],
}


def _show_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"firth {version('firth')}")
        raise typer.Exit


def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Train word embeddings on your own text, or import them, and serve them over HTTP."""


def _load_command(name: str, path: str) -> Any:
    command = resolve_name(f"firth_cli.commands.{path}")
    return command(QUERIES[name]) if name in QUERIES else command


def _build_app(selected_name: str) -> typer.Typer:
    """Return the application. Every command but the selected one is a placeholder for the help."""
    app = typer.Typer(
        callback=_parse_global_options,
        add_completion=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for panel, commands in COMMANDS.items():
        for name, path, summary in commands:
            command = _load_command(name, path) if name == selected_name else lambda: None
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, help=summary)
            else:
                app.command(name, help=summary, rich_help_panel=panel)(command)
    return app


def _exit_with_error(message: str, status: int) -> NoReturn:
    print(f"firth: {escape_controls(message)}", file=sys.stderr)
    sys.exit(status)


def run() -> None:
    """Run `main` as a process, with less garbage collection, which would dominate a short run."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a word's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main()


def main(arguments: list[str] | None = None) -> None:
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    command = typer.main.get_command(_build_app(arguments[0]))
    try:
        status = command.main(arguments, "firth", standalone_mode=False)
    except typer.TyperException as error:
        _exit_with_error(f"{' '.join(error.format_message().split())} (see --help)", 2)
    except OSError as error:
        _exit_with_error(
            f"{error.filename}: {error.strerror}"
            if error.filename
            else error.strerror or str(error),
            1,
        )
    except MemoryError:
        _exit_with_error("out of memory; try a lower --dim or --max-words", 1)
    except Exception as error:
        from firth.errors import FirthError
        from firth_cli.options import format_error

        if not isinstance(error, FirthError):
            raise
        _exit_with_error(format_error(error), 1)
    sys.exit(status or 0)
