"""Script-specific rules: the spellings that fold into one, and the pattern of a word."""

import re
import unicodedata
from itertools import chain

import regex

from firth.text.masking import PLACEHOLDERS
from firth.text.segmentation import UNSPACED

# Superscripts, subscripts and fractions are not among these, since they change a word's meaning.
_COMPATIBILITY_FORMS = chain(
    map(ord, "ĲĳĿŀſǄǅǆǇǈǉǊǋǌ"),
    range(0x2F00, 0x2FD6),  # Kangxi radicals, which PDF files give for Han characters
    range(0xFB00, 0xFDFA),  # ligatures and presentation forms
    range(0xFE70, 0xFEFD),
    range(0xFF01, 0xFFEF),  # full-width and half-width forms
    range(0x1D400, 0x1D800),  # bold and italic mathematical letters
)
_REMOVED = chain(
    range(0x064B, 0x0653),  # Arabic vowel marks
    (0x0640, 0x0670),  # tatweel, superscript alef
    range(0x0591, 0x05BE),  # Hebrew points
    (0x05BF, 0x05C1, 0x05C2, 0x05C4, 0x05C5, 0x05C7),
    (0x061C, *range(0x202A, 0x202F), *range(0x2066, 0x206A)),  # directional controls
)
_FOLDED_LETTERS = dict.fromkeys(_REMOVED, "") | {ord("ی"): "ي", ord("ک"): "ك"}
_FOLDED_LETTERS |= {zero + digit: str(digit) for zero in (0x0660, 0x06F0) for digit in range(10)}
_FOLDED = _FOLDED_LETTERS | {
    code: unicodedata.normalize("NFKC", chr(code)).strip().translate(_FOLDED_LETTERS)
    for code in _COMPATIBILITY_FORMS
}
# A superset of `_FOLDED`, and the Hebrew letters.
_FOLDABLE = re.compile(
    "[ĲĳĿŀſǄ-ǌ\u0591-\u06ff\u202a-\u202e\u2066-\u2069\u2f00-\u2fd5\ufb00-\uffee\U0001d400-\U0001d7ff]"
)
# Gershayim precede a word's last letter or its suffix; a quotation mark precedes a whole word.
_ASCII_GERSHAYIM = re.compile("(?<=[א-ת])(?:[\"”]|'')(?=[א-ת]{1,2}(?![א-ת]))")
_ASCII_GERESH = re.compile("(?<=[א-ת])['’](?=[א-ת])|(?<=[גזצץ])['’]")

# The French, Italian and Catalan words that lose their vowel before another.
_ELIDED = (
    "[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|un|(?:a|da|de|ne|su|co|que)ll|quest|nessun|tutt"
    "|anch|senz|dov|cos|com"
)


def fold_spelling(text: str) -> str:
    """Replace compatibility forms, optional marks and letter variants with one spelling."""
    if text.isascii() or not _FOLDABLE.search(text):
        return text
    return _ASCII_GERESH.sub("׳", _ASCII_GERSHAYIM.sub("״", text.translate(_FOLDED)))


def strip_elision(word: str) -> str:
    """Return `word` without an elided prefix, such as the `l'` of `l'eau`."""
    prefix, _, rest = word.partition("'")
    return rest if re.fullmatch(_ELIDED, prefix) and find_tokens(word) == [prefix, rest] else word


def _build_token_pattern(cased: str, letter: str, run: str, vowel: str, joiners: str = "") -> str:
    """Return the pattern of a token. `letter` excludes unspaced scripts, and `run` includes them."""
    return rf"""
      (?: {cased}\. ){{2,8}} (?!{letter})                       # u.s.
    | (?i:{_ELIDED}) (?='(?i:{vowel}))                          # the l of l'eau
    | (?: (?<![^\s(\[/]) \. (?={cased}) )?                      # .net
      {run}
      (?: (?: [-'&.] (?={letter}) | __?                         # usb-c, don't, at&t, 3.5mm
            | (?<=\d) , (?=\d{{1,3}}(?!\d))                     # 1,000
            {joiners}
          ) {run} )*+
      (?: (?<={cased}) (?: \+\+ \d*+ | \# ) (?!{letter})        # c++, c#
        | (?<=[גזצץ]) ׳ )?
    | {"|".join(PLACEHOLDERS)}
    """


_TOKEN = regex.compile(
    _build_token_pattern(
        r"\p{LC}",
        rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]",
        r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*+",
        "[aeiouyhàâäæéèêëíìîïóòôöœúùûü]",
        r"| [\u200c\u200d] | (?<=[lL]) · (?=[lL]) | (?<=[א-ת]) [׳״]",
    ),
    regex.V1 | regex.VERBOSE,
)
# The same tokens for ASCII text, in a third of the time.
_ASCII_TOKEN = re.compile(
    "(?=[A-Za-z0-9.<])(?:"
    + _build_token_pattern("[A-Za-z]", "[A-Za-z0-9]", "[A-Za-z0-9]++", "[aeiouyh]")
    + ")",
    re.VERBOSE | re.ASCII,
)


def find_tokens(text: str) -> list[str]:
    """Return the tokens of normalized `text`. Words in an unspaced script stay joined."""
    return _ASCII_TOKEN.findall(text) if text.isascii() else _TOKEN.findall(text)
