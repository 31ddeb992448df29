"""The tokenizer rules that need a whole line: markup, personal numbers and word segmentation."""

import re
from functools import cache

import numpy as np

from firth.arrays import Array
from firth.text.markup import strip_markup
from firth.text.masking import mask_addresses
from firth.text.number_masking import MAX_GAP, MIN_DIGITS
from firth.text.segmentation import HAN_RUN, UNSPACED, UNSPACED_RUN
from firth.text.tokenizer import Tokenizer
from firth_trainer.runtime.jit import compile_inline, compile_kernel

# A line is already segmented if its chunks are at most this long on average. A Han character counts
# as 1, and a letter of another unspaced script as 0.5. Words average under 2, and clauses over 8.
MAX_MEAN_WORD_LENGTH = 3.5

_NEWLINE, _DIGIT, _UNSPACED, _SEPARATOR = 1, 2, 4, 8
_CODE_POINT_LIMIT = 0x40000
# Kangxi radicals and half-width katakana become unspaced characters when they are normalized.
_UNSPACED_FORMS = f"[{UNSPACED}\u2f00-\u2fd5\uff66-\uff9f]+"


def prepare_block(tokenizer: Tokenizer, text: str) -> str:
    """Rewrite the lines of `text`, so that `tokenizer.split_chunk` can finish each chunk alone."""
    text = strip_markup(text)
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    lines = np.empty((len(text) // 2 + 1, 3), np.int32)
    line_count = _find_special_lines(code_points, _build_character_classes(), lines)
    pieces, position = [], 0
    for start, end, flags in lines[:line_count].tolist():
        line = text[start:end]
        if flags & _DIGIT:
            line = tokenizer.mask_numbers(line)
        if flags & _UNSPACED:
            line = _segment_line(tokenizer, line)
        pieces += [text[position:start], line]
        position = end
    return "".join([*pieces, text[position:]])


def _segment_line(tokenizer: Tokenizer, line: str) -> str:
    """Put spaces around the words of unspaced scripts, unless `line` already has them."""
    line = tokenizer.normalize(line)
    if _is_segmented(line):
        return line
    from icu4py.breakers import WordBreaker

    if tokenizer.masks_identifiers:
        line = mask_addresses(line)
    return UNSPACED_RUN.sub(lambda run: f" {' '.join(WordBreaker(run[0], 'und'))} ", line)


def _is_segmented(line: str) -> bool:
    chunks = line.split()
    unspaced_count = len(list(filter(UNSPACED_RUN.search, chunks)))
    # Chinese or Japanese quoted in a sentence of another language is not segmented text.
    if unspaced_count < max(2, sum(map(str.isalpha, chunks)) / 2):
        return False
    length = sum(map(len, UNSPACED_RUN.findall(line) + HAN_RUN.findall(line))) / 2
    return length <= MAX_MEAN_WORD_LENGTH * unspaced_count


@cache
def _build_character_classes() -> Array:
    """Return the class of each code point. The last entry stands for all higher ones."""
    classes = np.zeros(_CODE_POINT_LIMIT + 1, np.uint8)
    characters = np.arange(_CODE_POINT_LIMIT, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    patterns = {
        _NEWLINE: r"\n",
        _DIGIT: r"\d+",
        _UNSPACED: _UNSPACED_FORMS,
        _SEPARATOR: r"[^\d\n,A-Za-z]+",
    }
    for flag, pattern in patterns.items():
        for match in re.finditer(pattern, characters):
            classes[match.start() : match.end()] |= flag
    return classes


@compile_inline
def _scan_digit_run(code_points: Array, classes: Array, start: int) -> tuple[int, bool]:
    """Return the index of the last digit in the run at `start`, and whether it may be masked."""
    last, digit_count, first_group_length = start, 1, 1
    for i in range(start + 1, len(code_points)):
        kind = classes[min(code_points[i], _CODE_POINT_LIMIT)]
        if kind & _DIGIT:
            last, digit_count = i, digit_count + 1
            first_group_length += digit_count == i - start + 1
        elif not kind & _SEPARATOR or i - last > MAX_GAP:
            break
    # Most runs in prose are ranges of years, which are never masked.
    starts_with_year = first_group_length == 4 and 0x31 <= code_points[start] <= 0x32
    return last, digit_count >= MIN_DIGITS + 2 * starts_with_year


@compile_kernel
def _find_special_lines(code_points: Array, classes: Array, lines: Array) -> int:
    """Count the lines with a digit run or an unspaced script, and store their (start, end, flags)."""
    size, last_digit = len(code_points), -1
    count = start = flags = 0
    for i in range(size + 1):
        kind = classes[min(code_points[np.uint64(i)], _CODE_POINT_LIMIT)] if i < size else _NEWLINE
        if not kind & (_NEWLINE | _DIGIT | _UNSPACED):
            continue
        flags |= kind & _UNSPACED
        if kind & _DIGIT and i > last_digit:
            last_digit, may_be_masked = _scan_digit_run(code_points, classes, i)
            flags |= _DIGIT * may_be_masked
        elif kind == _NEWLINE:
            if flags:
                lines[count, 0], lines[count, 1], lines[count, 2] = start, i, flags
                count += 1
            start, flags = i + 1, 0
    return count
