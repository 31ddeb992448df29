"""Formatting and escaping of values, for a terminal or for markup."""

import html
import re

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escape_controls(text: str) -> str:
    """Return `text` with control and bidirectional formatting characters escaped."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_markup(text: str) -> str:
    """Return `text` as valid character data or an attribute value, in both HTML and XML."""
    return html.escape(escape_controls(text))


def format_cell(value: object) -> str:
    """Return the text of a table's cell. A float gets four decimals, or an exponent if tiny."""
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
    return "-" if value is None else str(value)
