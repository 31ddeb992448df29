"""Removal of the markup inside a text: tags, entities, escapes, colour codes and fastText labels.

No rule looks past the end of a line, so a text may be cleaned whole or line by line.
"""

import html
import re
from collections.abc import Callable
from functools import partial
from html.entities import html5

# These tags can stand inside a word, so they leave no space.
_INLINE_TAGS = {"b", "i", "u", "em", "strong", "font", "mark", "sub", "sup", "wbr"}
# Any other `<name>` may be a type parameter or a placeholder, unless its line has `</name>`.
_COMMON_TAGS = _INLINE_TAGS | {
    *("p", "br", "hr", "div", "span", "li", "ul", "ol", "tr", "td", "th", "tbody", "thead"),
    *("html", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_TAG = re.compile(
    r"""<(?P<closing>/)?(?P<name>[a-z][a-z0-9]*+(?:[:-][a-z0-9]++)?)
    (?P<attributes>(?:[ \t]++(?:
        [\w:-]++\ ?=\ ?(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)
      | allowfullscreen|async|checked|controls|defer|disabled|nowrap|readonly|required|selected
    ))*+)[ \t]*+(?P<empty>/)?>""",
    re.VERBOSE | re.IGNORECASE,
)
_INVISIBLE_ELEMENT = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<!doctype[^<>]*>|<\?xml[^<>]*>|<!\[CDATA\["
    r"|<(script|style)\b[^<>]*>(?:(?!<\1).)*?</\1>",
    re.IGNORECASE,
)
# Text that was escaped twice has `&amp;quot;`.
_ENTITY = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]{2,31};)")
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b]*+(?:\x07|\x1b\\)|\([0-B])")
_ESCAPE = re.compile(
    r"""(?P<colour>\\(?:u001[bB]|x1[bB]|033|e)\[[0-9;]*+[mK])
    | (?P<kept>
        # A Windows path, up to any escape that no lower-case letter follows.
        (?: (?<![^\s"'(=])(?:[A-Za-z]:|\.\.?|%\w+%|\\(?=\\[\w.-]{2,}\\\w))
          | \\(?![nrtux])\w[\w.-]*+
        )(?:\\{1,2}(?![nrt](?![a-z]))[\w.$-]++(?:\ [A-Z(][\w)]*+(?!:)){0,3})++
        # A LaTeX command.
      | \\(?:n(?:u|eq?|abla|ot|otin|ewline|ewcommand|oindent|onumber)|r(?:ho|ight\w*|ef|m|angle)
           |t(?:au|heta|imes|ext\w*|anh?|ilde|op?|frac))(?![a-zA-Z])
    )
    | \\{1,2}[nrt]""",
    re.VERBOSE,
)
_LABEL = re.compile(r"__label__(?<!\S__label__)\S*")


def _strip_tags(line: str) -> str:
    line = _INVISIBLE_ELEMENT.sub(" ", line)
    closed_names = {tag["name"] for tag in _TAG.finditer(line) if tag["closing"]}

    def replace_tag(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        is_common = (tag["name"] if len(name) == 1 else name) in _COMMON_TAGS  # Not `List<B>`.
        if is_common or tag["name"] in closed_names or tag["attributes"] or tag["empty"]:
            return "" if name in _INLINE_TAGS else " "
        return tag[0]

    return _TAG.sub(replace_tag, line)


def _decode_entity(entity: re.Match[str]) -> str:
    name = entity[1]
    text = html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, entity[0])
    return " " if text.isspace() else text


def _decode_entities(line: str) -> str:
    """Decode the entities of `line`, and strip the tags that they spelled, such as `&lt;br&gt;`."""
    decoded = _ENTITY.sub(_decode_entity, line)
    return _strip_tags(decoded) if "&lt;" in line else decoded


def _replace_escape(escape: re.Match[str]) -> str:
    return escape["kept"] or ("" if escape["colour"] else " ")


# Each cleaner, after a character that a line must contain for it to apply.
_CLEANERS: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("\x1b", partial(_TERMINAL_CODE.sub, "")),
    ("\\", partial(_ESCAPE.sub, _replace_escape)),
    ("_", partial(_LABEL.sub, "")),
    ("<", _strip_tags),
    ("&", _decode_entities),
)


def _clean_lines(text: str, marker: str, clean_line: Callable[[str], str]) -> str:
    """Apply `clean_line` to each line of `text` that contains `marker`."""
    pieces, end = [], 0
    while (index := text.find(marker, end)) >= 0:
        start = text.rfind("\n", 0, index) + 1
        pieces.append(text[end:start])
        if (end := text.find("\n", index)) < 0:
            end = len(text)
        pieces.append(clean_line(text[start:end]))
    return "".join([*pieces, text[end:]])


def strip_markup(text: str) -> str:
    """Return `text` without markup. Prose such as `a < b`, `vector<int>` and `at&t` is unchanged."""
    for marker, clean_line in _CLEANERS:
        if marker in text:
            text = _clean_lines(text, marker, clean_line)
    return text
