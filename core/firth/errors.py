"""Firth's exceptions. Each message names the cause and, if any, the remedy."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NotRequired, TypedDict

from pydantic import BaseModel, ValidationError


class ErrorBody(TypedDict):
    code: str
    message: str
    type: str
    param: str | None
    suggestions: NotRequired[list[str]]


class FirthError(Exception):
    """The base of Firth's errors. `param` names the parameter at fault."""

    code: ClassVar[str] = "internal"
    type: ClassVar[str] = "invalid_request_error"

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.param = param

    def to_body(self) -> ErrorBody:
        return {"code": self.code, "message": self.message, "type": self.type, "param": self.param}


class InvalidRequest(FirthError):
    """A parameter or option is missing, unknown or out of range."""

    code = "invalid_request"


class TooLarge(FirthError):
    """The input exceeds a documented limit."""

    code = "too_large"


class UnknownWord(FirthError):
    """The model has no vector for a string."""

    code = "unknown_word"

    def __init__(
        self, message: str, param: str | None = None, suggestions: Iterable[str] = ()
    ) -> None:
        super().__init__(message, param)
        self.suggestions = list(suggestions)

    def to_body(self) -> ErrorBody:
        return {**super().to_body(), "suggestions": self.suggestions}


class UnknownModel(FirthError):
    """There is no such model or version."""

    code = "unknown_model"


class MissingPart(FirthError):
    """The model lacks the optional part that a query needs."""

    code = "missing_part"


class MissingExtra(FirthError):
    """An optional dependency is not installed."""

    code = "missing_part"


class Unauthorized(FirthError):
    """The API key is missing or wrong."""

    code = "unauthorized"
    type = "authentication_error"


class Overloaded(FirthError):
    """The server's queue is full."""

    code = "overloaded"
    type = "rate_limit_error"


class NotReady(FirthError):
    """The server has no model that can answer."""

    code = "not_ready"
    type = "server_error"


class ServerError(FirthError):
    """The server failed, or could not be reached."""

    type = "server_error"


class DamagedModel(FirthError):
    """A version's files do not match its manifest."""


class BadFile(FirthError):
    """A corpus, a vector file or a directory is malformed or inaccessible."""


class TrainingFailed(FirthError):
    """Training cannot produce a usable model."""


_ERROR_CLASSES_BY_CODE = {
    error_class.code: error_class
    for error_class in (
        InvalidRequest,
        TooLarge,
        UnknownModel,
        MissingPart,
        Unauthorized,
        Overloaded,
        NotReady,
    )
}


def parse_error_body(body: Mapping[str, Any]) -> FirthError:
    if body["code"] == UnknownWord.code:
        return UnknownWord(body["message"], body["param"], body["suggestions"])
    return _ERROR_CLASSES_BY_CODE.get(body["code"], ServerError)(body["message"], body["param"])


def validate_fields[M: BaseModel](model_class: type[M], fields: Mapping[str, Any]) -> M:
    """Validate `fields` against `model_class`. Raise `InvalidRequest` naming one invalid parameter.

    The message omits the value, which may be NaN or very large.
    """
    try:
        return model_class.model_validate(fields)
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False)
    # An unknown parameter is reported first: a misspelled one also makes a required one missing.
    unknown = [detail for detail in details if detail["type"] == "extra_forbidden"]
    detail = (unknown or details)[0]
    reason = "no such parameter" if unknown else detail["msg"].removeprefix("Value error, ")
    param = str(detail["loc"][0])[:64] if detail["loc"] else None
    raise InvalidRequest(f"{param}: {reason[0].lower()}{reason[1:]}" if param else reason, param)


def quote_text(text: str, limit: int = 60) -> str:
    """Return `text` quoted for a message, truncated to `limit` and with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
