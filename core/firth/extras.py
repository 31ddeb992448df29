"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from firth.errors import MissingExtra


@contextmanager
def require_extra(name: str, purpose: str) -> Iterator[None]:
    """Raise `MissingExtra` if the block imports a package that is not installed."""
    try:
        yield
    except ModuleNotFoundError:
        raise MissingExtra(
            f"{purpose} needs the {name} extra; in Firth's checkout, run pip install '.[{name}]'"
        ) from None
