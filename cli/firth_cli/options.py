"""Command-line options, generated from the pydantic classes that declare and validate them."""

import inspect
from collections.abc import Callable, Container, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from firth.errors import FirthError, InvalidRequest
from firth_trainer.runtime.flags import format_flag

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A model's directory, or a version such as models/wiki:3."
    ),
]
CorpusArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS...", help="Files, directories, globs, URLs, or - for standard input."
    ),
]
OutputOption = Annotated[
    str,
    typer.Option(
        "--output", "-o", metavar="MODEL", help="The model's directory; it gets a new version."
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Overwrite an existing file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def format_error(error: FirthError) -> str:
    """Return the error's message, with its parameter written as a flag."""
    if isinstance(error, InvalidRequest) and error.message.startswith(f"{error.param}: "):
        return format_flag(error.param or "") + error.message[len(error.param or "") :]
    return error.message


def _list_nested_types(annotation: Any) -> list[Any]:
    """Return `annotation` and every type nested in it."""
    inner = () if get_origin(annotation) is Literal else get_args(annotation)
    return [
        annotation,
        *(nested_type for argument in inner for nested_type in _list_nested_types(argument)),
    ]


def _build_parameter(name: str, field: FieldInfo, positional: bool) -> inspect.Parameter:
    """Return a parameter whose value is text, or None; pydantic converts it or sets the default."""
    types = _list_nested_types(field.annotation)
    is_list = any(get_origin(nested_type) is list for nested_type in types)
    value_type: Any = list[str] if is_list else bool if bool in types else str
    choices = [
        choice
        for nested_type in types
        if get_origin(nested_type) is Literal
        for choice in get_args(nested_type)
    ]
    flag = format_flag(name)
    placeholder = "N" if int in types or float in types else "" if bool in types else "TEXT"
    show_default = (
        not field.is_required()
        and not field.default_factory
        and field.default not in (None, False, [], "")
    )
    declaration = (
        typer.Argument(metavar=name.upper(), help=field.description)
        if positional
        else typer.Option(
            f"{flag}/--no-{flag[2:]}" if field.default is True else flag,
            *(["-k"] if name == "k" else []),
            metavar="|".join(choices) or placeholder,
            help=f"{field.description} Default: {field.default}."
            if show_default
            else field.description,
            show_default=False,
        )
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required() else None,
        annotation=Annotated[value_type | None, declaration],
    )


def add_options(
    settings: type[BaseModel], positional: Sequence[str] = (), skip: Container[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the fields of `settings` to a command, which gets those that are set as `**options`."""
    fields = settings.model_fields
    # The help lists a class's own fields before those that it inherits.
    declared = (name for base in settings.__mro__ for name in inspect.get_annotations(base))
    names = [
        name
        for name in dict.fromkeys([*positional, *declared])
        if name in fields and name not in skip
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def run(**arguments: Any) -> None:
            command(
                **{
                    name: value
                    for name, value in arguments.items()
                    if name not in names or value not in (None, [])
                }
            )

        *explicit_parameters, _ = inspect.signature(command).parameters.values()  # Drop **options.
        parameters = explicit_parameters + [
            _build_parameter(name, fields[name], name in positional) for name in names
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
