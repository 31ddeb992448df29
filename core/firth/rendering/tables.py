"""HTML tables."""

from collections.abc import Sequence

from firth.rendering.text import escape_markup, format_cell

# Without these classes, a notebook would typeset the text between two dollar signs as mathematics.
PLAIN_TEXT_CLASSES = "tex2jax_ignore mathjax_ignore"


type HeaderAndRows = tuple[Sequence[str], Sequence[Sequence[object]]]


def render_table(table: HeaderAndRows, caption: str = "") -> str:
    """Return a `<table>` in which every value is escaped. Numbers are aligned right."""
    header, rows = table
    head = "".join(f'<th style="text-align:left">{escape_markup(name)}</th>' for name in header)
    body = "".join(f"<tr>{''.join(map(_render_cell, row))}</tr>" for row in rows)
    return (
        f'<table class="{PLAIN_TEXT_CLASSES}">'
        + (f"<caption>{escape_markup(caption)}</caption>" if caption else "")
        + f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _render_cell(value: object) -> str:
    alignment = "right" if isinstance(value, int | float) else "left"
    return f'<td style="text-align:{alignment}">{escape_markup(format_cell(value))}</td>'
