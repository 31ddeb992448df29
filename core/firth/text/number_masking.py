"""Masking of card, phone and US social security numbers, and of IBANs.

A number is recognised by its check digits where it has them, and otherwise by its format and the
words around it. No rule uses a registry of numbers, since a stored model's tokens must not change.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# Every masked number has `MIN_DIGITS` digits, at most `MAX_GAP` separators apart.
MIN_DIGITS, MAX_GAP = 7, 3
CONTEXT_LENGTH = 32

_DIGIT_RUN = re.compile(rf"\d(?:[^\d\n,A-Za-z]{{0,{MAX_GAP}}}\d){{{MIN_DIGITS - 1},}}+")
_GROUP_START = re.compile(r"[+(]|(?<!\d)\d")
_NON_DIGIT = re.compile(r"\D")
_SEPARATOR_VARIANT = re.compile("[\t\u00a0\u2007\u2009\u202f\u3000\u2012\u2013\u2212]")
_IBAN = re.compile(
    r"\d(?<=(?<![A-Za-z0-9])[A-Za-z]{2}\d)\d"
    r"(?:[A-Za-z0-9]{11,30}|(?:[ -][A-Za-z0-9]{4}){2,7}(?:[ -][A-Za-z0-9]{1,3})?)(?![A-Za-z0-9])"
)
_CARD_PREFIX_AND_LENGTH = re.compile(
    r"4\d{12}|(?:2[2-7]|35|[456]\d)\d{14,17}|3[47]\d{13}|3[0689]\d{12}"
)
# What precedes a part of a longer number or code, and what follows a quantity.
_INSIDE_CODE = re.compile(r"(?<=[A-Za-z$€£])|(?<=\d[.:/)-])")
_UNIT = re.compile(
    r" ?(?:%|(?:[mkµ]?g|[nmck]?m|ml|ms|[kmg]?hz|[kmg]b|ft|feet|rpm|bce?|ad|k?cal|calories|years"
    r"|met(?:er|re)s|miles|lbs?|px|bytes|usd|eur|euros|dollars)\b)",
    re.IGNORECASE,
)
# Dates, years, decimals, round amounts, ZIP codes and their ranges, citations, standards and bits.
_OTHER_FORMAT = re.compile(
    r"\d\d?([./-])\d\d?\1(?:\d{4}|\d\d(?![./-]?\d))|(?:1\d|20)\d\d[ ./-](?:(?:1\d|20)\d\d|\d\d[./-])"
    r"|\+?\d+\.\d+$|\+?\d{1,3}(?:[ .]\d{3})*[ .]000$|\d{5}-\d{4}$"
    r"|(\d\d)\d{3}-\2\d{3}$|\((?:1[5-9]|20)\d\d\)|\d{3}-(?:19|20)\d\d$|[01 ]+$"
    r"|\D*[12]\d{3}(?=\D)(?:\D*\d){3,4}$"
)


def _compile_cue(words: str) -> re.Pattern[str]:
    """Return a pattern for text that ends with one of `words`, then only filler words."""
    filler = r"me|us|at|on|ist?|was|no|nr|num(?:[bm]er)?|est?|le|al|au|10|13|号码?|番号|は|是"
    return re.compile(rf"(?<![a-z-])(?:{words})(?:[^\w\n]|_|{filler})*+\Z", re.IGNORECASE)


_PHONE_CUE = _compile_cue(
    r"t[eé]l(?:[eé](?:phone|fono?))?|(?:cell)?phone|ph|call|dial|ring|text|fax|mob(?:ile?)?|cell"
    r"|m[oó]vil|celular|handy|whatsapp|sms|hotline|contact|тел(?:ефон)?|电话|電話|手机|携帯"
)
_CARD_CUE = _compile_cue(
    "(?:[a-z]+-)?card|cc|visa|mastercard|amex|karte|carte|tarjeta|account|acct|卡"
)
_SSN_CUE = _compile_cue(
    r"(?:ssn?|s\.s\.?n?|social|soc(?:ial)?[ ._-]{0,2}sec(?:urity)?|itin)(?:'s)?"
)
_OTHER_CUE = _compile_cue("is[bs]n|ean|upc|gtin|doi|order|invoice|ticket|serial|sku|patent")


class _Number(NamedTuple):
    text: str
    before: str
    after: str

    @property
    def digits(self) -> str:
        return _NON_DIGIT.sub("", self.text)


def _has_product_check_digit(digits: str) -> bool:
    from stdnum import ean

    return ean.is_valid(digits)


def _is_card(number: _Number) -> bool:
    from stdnum import luhn

    if _CARD_CUE.search(number.before):  # A mistyped card number is nearly as private.
        return True
    digits = number.digits
    return (
        bool(_CARD_PREFIX_AND_LENGTH.fullmatch(digits))
        and luhn.is_valid(digits)
        and not (len(digits) == 13 and _has_product_check_digit(digits))
    )


def _is_ssn(number: _Number) -> bool:
    if _SSN_CUE.search(number.before):
        return True
    # With other separators, only a leading zero distinguishes it from a list of three numbers.
    is_padded = re.search(r"[ .]0", number.text) and not (
        re.search(r"\d \Z", number.before) or re.match(r" \d", number.after)
    )
    return bool(number.text.count("-") == 2 or is_padded) and _is_standalone(number)


def _is_standalone(number: _Number) -> bool:
    """Return whether `number` is not part of a code, a quantity or a labelled non-personal number."""
    return not (
        _INSIDE_CODE.match(number.before, len(number.before))
        or re.match(r"[.-]\d|[A-WYZa-df-wyz]", number.after)
        or _UNIT.match(number.after)
        or _OTHER_CUE.search(number.before)
    )


def _is_phone(number: _Number) -> bool:
    return not _OTHER_FORMAT.match(number.text) and _is_standalone(number)


def _is_labelled_phone(number: _Number) -> bool:
    return bool(_PHONE_CUE.search(number.before)) and _is_phone(number._replace(before=""))


def _is_international_phone(number: _Number) -> bool:
    return _is_phone(number._replace(before=""))


def _is_national_phone(number: _Number) -> bool:
    """Return whether a number in a national format is neither a list of numbers nor a barcode."""
    groups = number.text.split(" ")
    if len(groups) == 1 and number.text.isdigit():
        is_barcode = len(number.text) > 11 and _has_product_check_digit(number.text)
        if is_barcode or number.text.endswith("00000"):
            return False
    elif all(map(str.isdigit, groups)) and number.text[0] != "0":
        previous, last = map(int, groups[-2:])
        is_series = last % max(previous, 1) == 0 or last % 50 == previous % 50 == 0
        is_in_list = re.search(r"\d \Z", number.before) and re.match(r" \d", number.after)
        if is_series or is_in_list or re.match(r"(?: \d+){2}", number.after):
            return False
    return _is_phone(number)


def _is_local_phone(number: _Number) -> bool:
    """Return whether a number such as 555-0142 is implausible as a range."""
    first, second = map(int, number.text.split("-"))
    is_range = first != 555 and second >= 1000 and (second < 4 * first or second % 10 == 0)
    return not is_range and _is_phone(number)


# The placeholder's name, the format and the check, in the order in which they are tried.
_FORMATS: list[tuple[str, re.Pattern[str], Callable[[_Number], bool]]] = [
    (name, re.compile(rf"(?:{pattern})(?!\d)", re.VERBOSE), check)
    for name, pattern, check in (
        ("phone", r"(?<![\d+])\+\ ?[1-9](?:[ ()./-]{0,3}\d){7,14}", _is_international_phone),
        ("card", r"(?<!\d\.)\d{13,19} | \d{4}[ .-]\d{6}[ .-]\d{4,5}", _is_card),
        ("card", r"\d{4}(?:[ .-]{1,3}\d{4}){3}", _is_card),
        ("card", r"\d{4}(?:[ -]\d{4}){3}[ -]\d{3}", _is_card),
        ("ssn", r"(?!000|666)\d{3}([ .-]?)(?!00)\d\d\1(?!0000)\d{4}", _is_ssn),
        (
            "phone",
            r"""(?:1[ .-]?)?(?:\(\d{3}\)[ .-]?|[2-9]\d\d[ ./-]?)\d{3}[ .-]?\d{4}  # North American
              | \d{3}([.-])\d{3}\1\d{4}
              | 1[3-9]\d[ -]?\d{4}[ -]?\d{4} | [6-9]\d{4}[ -]\d{5}    # Chinese and Indian mobiles
              | (?:\d[ -]?)?\(\d{2,4}\)[ -]?\d{3,5}(?:[ -]\d{2,4}){1,2}   # with an area code
              | [2-9]\d{10,11}                                        # with a bare country code
              | \(?(?:00\ ?|011[ -])[1-9](?:[ ()./-]{0,3}\d){7,13}    # with an exit code
              | \(?0[1-9](?:[ )./-]{0,3}\d){7,10}                     # with a trunk prefix
            """,
            _is_national_phone,
        ),
        ("phone", r"[2-9]\d\d-\d{4}", _is_local_phone),
        ("phone", r"\(?\d(?:[ ()./-]{0,2}\d){6,12}", _is_labelled_phone),
    )
]


def _find_ibans(text: str) -> Iterator[tuple[str, int, int]]:
    position = 0
    while match := _IBAN.search(text, position):
        from stdnum.iso7064 import mod_97_10

        start, position = match.start() - 2, match.start() + 1
        groups = re.split("[ -]", text[start : match.end()].upper())
        # The match may include the short words that follow the IBAN.
        while len(iban := "".join(groups)) >= 15:
            if mod_97_10.is_valid(iban[4:] + iban[:4]):
                position = start + len(" ".join(groups))
                yield "iban", start, position
                break
            groups.pop()


def _find_numbers(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the placeholder's name, the start and the end of each number to mask."""
    end = 0
    for run in _DIGIT_RUN.finditer(text):
        for group in _GROUP_START.finditer(
            text, max(run.start() - 2, 0), run.end() - MIN_DIGITS + 1
        ):
            if (start := group.start()) < end:
                continue
            for name, pattern, check in _FORMATS:
                if match := pattern.match(text, start):
                    before = text[max(start - CONTEXT_LENGTH, end) : start].rpartition("\n")[2]
                    after = text[match.end() : match.end() + CONTEXT_LENGTH]
                    if check(_Number(match[0], before, after)):
                        end = match.end()
                        yield name, start, end
                        break


def has_digit_run(text: str) -> bool:
    """Return whether `text` has enough adjacent digits for a number that may be masked."""
    return bool(_DIGIT_RUN.search(text))


def mask_numbers(text: str) -> str:
    """Replace each personal number in normalized `text` with a placeholder such as `<phone>`."""
    for find_spans in (_find_ibans, _find_numbers):
        # Each replacement is one character, so spans in this copy are spans in `text`.
        searched = text
        if not text.isascii() or "\t" in text:
            searched = _SEPARATOR_VARIANT.sub(
                lambda match: " " if match[0].isspace() else "-", text
            )
        pieces, position = [], 0
        for name, start, end in find_spans(searched):
            pieces += [text[position:start], f" <{name}> "]
            position = end
        text = "".join([*pieces, text[position:]])
    return text
