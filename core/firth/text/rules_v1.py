"""Version 1 of the tokenizer rules. Stored models depend on every detail, so nothing here may change."""

import regex

_PATTERNS = {
    "url": r"(?:[a-z][a-z0-9+]{1,15}://|www\.(?=\w)|(?:[\w-]{1,63}+\.){1,4}(?:com|org|gov|edu|io)/)[^\s\p{Han}]*",
    "email": r"[[\w.%+'\-]--\p{Han}]{1,64}+@[\w-]{1,63}+(?:\.[[\w\-]--\p{Han}]{1,63}+)+",
    "card": r"""
        (?: (?!(?:(?:1\d|20)\d\d[\ -]){3}(?:1\d|20)\d\d)       # not a list of years
            \d{4}[\ .-](?:\d{4}[\ .-]\d{4}[\ .-]\d{4} | \d{6}[\ .-]\d{4,5})
          | (?<!\d[.,])\d{13,19}
        )(?!\d)""",
    "phone": r"""
        (?: \+\d(?:[\ ()./-]{0,3}\d){7,14}                     # international
          | (?:1[\ .-])?(?:\(\d{3}\)[\ -]?|\d{3}[\ .-])\d{3}[\ .-]\d{4}   # North American
          | [2-9]\d\d-\d\d(?!00)\d\d                          # the same, local; not 500-1000
          | (?<!\d[.,:/-])(?!\d\d[./-]\d\d[./-]\d\d)             # with a trunk prefix; not a date
            \(?0[1-9](?:[\ )./-]{0,3}\d){7,10}
          | (?<!\d[.,])\d{10,12}
        )(?!\d)""",
}
_PLACEHOLDERS = tuple(f"<{name}>" for name in _PATTERNS)

# An identifier may follow unspaced Han text, but starts inside no other word.
_IDENTIFIER = regex.compile(
    r"(?<![\w--\p{Han}--\p{Hiragana}--_])(?:"
    + "|".join(f"(?P<{name}>{pattern}\n)" for name, pattern in _PATTERNS.items())
    + ")",
    regex.V1 | regex.VERBOSE | regex.IGNORECASE,
)
# A fast test that rules out most texts.
_PREFILTER = regex.compile(r"[@/+]|[wW]{3}\.|\d(?:[ ().-]{0,3}\d){6}")

_LETTER = r"[[\p{L}\p{N}]--\p{Han}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}]*+"
_TOKEN = regex.compile(
    rf"""
      (?: \p{{LC}}\. ){{2,8}} (?!{_LETTER})                 # u.s.
    | (?: (?<![^\s(\[/]) \. (?=\p{{LC}}) )?                 # .net
      {_RUN}
      (?: (?: [-'&._\u200c\u200d] | __                      # usb-c, don't, at&t, 3.5mm
            | (?<=\d) , (?=\d{{1,3}}(?!\d))                 # 1,000
          ) {_RUN} )*+
      (?: (?<=\p{{LC}}) (?: \+\+ \d*+ | \# ) (?!{_LETTER}) )?   # c++, c#
    | \p{{Han}} \p{{M}}*
    | {"|".join(_PLACEHOLDERS)}
    """,
    regex.V1 | regex.VERBOSE,
)


def find_tokens(text: str, masks_identifiers: bool) -> list[str]:
    """Return the tokens of normalized `text`."""
    if masks_identifiers and _PREFILTER.search(text := " ".join(text.split())):
        text = _IDENTIFIER.sub(lambda match: f" <{match.lastgroup}> ", text)
    return _TOKEN.findall(text)
