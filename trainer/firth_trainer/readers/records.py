"""Detection of a corpus file's format, and dispatch to its reader."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from firth.errors import BadFile, quote_text
from firth_trainer.readers import conll, delimited, json_records, markup, subtitles
from firth_trainer.readers.decoding import split_lines
from firth_trainer.readers.fields import GROUP_OPTION, Values, format_items, select_values
from firth_trainer.readers.report import FileContext

type Layout = Literal[
    "plain text", "HTML", "subtitles", "WikiExtractor", "CoNLL", "JSON Lines", "JSON", "table"
]

_MEDIAWIKI_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<mediawiki\b")
_XML_START = re.compile(r"\s*<\?xml\b")


class FileContents(NamedTuple):
    """A file's records if its format has any, and otherwise its text in blocks."""

    format_name: str
    records: Iterator[Values] | None = None
    blocks: Iterator[str] | None = None


def _list_requested_fields(context: FileContext) -> list[str]:
    return [field for field in context.fields.values() if field]


def detect_layout(first_block: str, suffix: str, context: FileContext) -> Layout:
    """Return the format of the file that starts with `first_block`. Refuse XML by name."""
    fields = _list_requested_fields(context)
    if not first_block.strip():
        return "plain text"
    if markup.WIKIEXTRACTOR_START.match(first_block):
        layout: Layout = "WikiExtractor"
    elif suffix in markup.HTML_SUFFIXES or markup.HTML_START.match(first_block):
        layout = "HTML"
    elif _MEDIAWIKI_START.match(first_block):
        raise BadFile(
            f"{context.name} is a MediaWiki dump, which Firth does not read; run WikiExtractor on"
            " it, and train on the output"
        )
    elif suffix == ".xml" or _XML_START.match(first_block):
        raise BadFile(f"{context.name} is XML, which Firth does not read; extract its text first")
    elif suffix in json_records.JSON_SUFFIXES or json_records.JSON_START.match(first_block):
        return "JSON Lines" if json_records.is_one_record_per_line(first_block) else "JSON"
    elif suffix in subtitles.SUBTITLE_SUFFIXES or subtitles.SUBTITLE_START.match(first_block):
        layout = "subtitles"
    elif suffix in conll.CONLL_SUFFIXES or (not fields and conll.looks_like_conll(first_block)):
        layout = "CoNLL"
    elif suffix in delimited.TABLE_SUFFIXES or delimited.looks_like_table(first_block, fields):
        return "table"
    else:
        layout = "plain text"
    # A corpus may mix tables with documents, which `--text-field` does not apply to.
    is_unrecognized = layout == "plain text" and suffix not in (".txt", ".md")
    if GROUP_OPTION in context.fields or (fields and is_unrecognized):
        option, field = next(pair for pair in context.fields.items() if pair[1])
        raise BadFile(
            f"{context.name} has no field {quote_text(field or '')}; if it is {layout}, omit {option}"
        )
    return layout


def read_contents(
    blocks: Iterator[str], suffix: str, context: FileContext, layout: Layout | None = None
) -> FileContents:
    """Start reading decoded `blocks` in the given `layout`, or by default the detected one."""
    first_block = next(blocks, "")
    blocks = chain([first_block], blocks)
    lines = split_lines(blocks, context.name)
    match layout := layout or detect_layout(first_block, suffix, context):
        case "plain text":
            return FileContents(layout, blocks=chain(blocks, "\n"))
        case "HTML":
            return FileContents(layout, blocks=markup.extract_html_text(blocks, context.name))
        case "subtitles":
            return FileContents(layout, blocks=subtitles.extract_dialogue(lines))
        case "WikiExtractor":
            return FileContents(
                layout, zip(markup.read_wikiextractor_documents(lines, context.name))
            )
        case "CoNLL":
            sentences = conll.read_sentences(lines, context)
            return FileContents(layout, zip([token for token, _ in pairs] for pairs in sentences))
        case "JSON Lines":
            return FileContents(
                layout, select_values(json_records.parse_json_lines(lines, context), context)
            )
        case "JSON":
            return FileContents(
                layout, select_values(json_records.parse_json_stream(blocks, context), context)
            )
        case "table":
            fields = _list_requested_fields(context)
            head = delimited.parse_table_head(first_block, fields)
            if not fields and delimited.is_basket_table(head):
                rows = delimited.read_rows(lines, head, context)
                return FileContents(
                    "a list of items on each row", zip(format_items(cells) for _, cells in rows)
                )
            name = "table" if head.header else "table without a header"
            return FileContents(name, delimited.read_table_values(lines, head, context))
