"""The visible text of HTML pages and of WikiExtractor's output."""

import re
from collections.abc import Iterable, Iterator

from firth_trainer.readers.decoding import check_record_length

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
HTML_START = re.compile(
    r"\s*+(?:(?:<\?xml[^>]*+>|(?><!--.*?-->))\s*+)*+<(?:!doctype\s+html|html|head|body)\b",
    re.IGNORECASE | re.DOTALL,
)
WIKIEXTRACTOR_START = re.compile(r'\s*<doc id="[^"\n]*"[^\n]*>[ \t]*\n')
# The parser's time is quadratic in the nesting depth, which short fragments bound.
FRAGMENT_LENGTH = 1 << 14

_HIDDEN_TAGS = ["script", "style", "template", "noscript", "svg", "iframe", "noembed", "noframes"]
_BLOCK_NAMES = (
    "address|article|aside|blockquote|body|br|button|caption|center|dd|details|dialog|div|dl|dt"
    "|fieldset|figcaption|figure|footer|form|h[1-6]|header|hr|legend|li|main|nav|ol|option|p|pre"
    "|section|summary|table|textarea|title|tr|ul"
)
_BLOCK_TAG = re.compile(rf"<(?=/?(?:{_BLOCK_NAMES})[\s/>])", re.IGNORECASE)
_CELL_TAG = re.compile(r"<(?=/?(?:td|th|img)[\s/>])", re.IGNORECASE)
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|(?!["'])))*+>"""
_HIDDEN_NAMES = "|".join(_HIDDEN_TAGS)
# Matches whole text, comments and tags; `block` is the last tag at which the page can be split.
_COMPLETE_MARKUP = re.compile(
    rf"""(?:[^<]++
    | <!--.*?-->
    | <svg\b[^<>]*/>
    | <(?P<hidden>{_HIDDEN_NAMES})[\s/>].*?</(?P=hidden)\s*>
    | (?P<block><(?:{_BLOCK_NAMES})(?=[\s/>]){_ATTRIBUTES})
    | <(?!!--|(?:{_HIDDEN_NAMES})[\s/>])[a-z/!?]{_ATTRIBUTES}
    | <(?=[^a-z/!?])
    )*+""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_DOCUMENT_TAG = re.compile(r'<doc id="[^\n]*>\s*|</doc>\s*')


def _split_html(blocks: Iterable[str], name: str) -> Iterator[str]:
    """Yield fragments that each start at a block element, outside any comment or script."""
    buffer, min_length = "", FRAGMENT_LENGTH
    for block in blocks:
        buffer, start = buffer + block, 0
        while len(buffer) - start >= min_length:
            match = _COMPLETE_MARKUP.match(buffer, start, start + min_length)
            if match and match.start("block") > start:
                yield buffer[start : match.start("block")]
                start, min_length = match.start("block"), FRAGMENT_LENGTH
            else:
                check_record_length(min_length + 1, name)
                min_length *= 2
        buffer = buffer[start:]
    yield buffer


def extract_html_text(blocks: Iterable[str], name: str) -> Iterator[str]:
    """Yield the visible text, with a line for each block element."""
    from selectolax.lexbor import LexborHTMLParser

    for fragment in _split_html(blocks, name):
        # Line breaks are marked in the source, since a fragment's table tags may be dropped.
        marked = _BLOCK_TAG.sub("\n<", _CELL_TAG.sub(" <", fragment.replace("\n", " ")))
        tree = LexborHTMLParser(marked)
        tree.strip_tags([*_HIDDEN_TAGS, "rt", "rp"])
        for node in reversed(
            tree.css('[hidden], [style*="display:none"], [style*="display: none"]')
        ):
            if node.tag != "html":
                node.decompose()
        if tree.root:
            yield tree.root.text() + "\n"


def read_wikiextractor_documents(lines: Iterable[str], name: str) -> Iterator[str]:
    """Yield the text of each `<doc>` element."""
    document: list[str] = []
    length = 0
    for line in lines:
        if not (line.startswith("<") and _DOCUMENT_TAG.fullmatch(line)):
            document.append(line)
            check_record_length(length := length + len(line), name)
        elif text := "".join(document).strip():
            yield text
            document, length = [], 0
    if text := "".join(document).strip():
        yield text
