"""A hash table, in Numba, that assigns ids to the whitespace-separated strings of a text."""

import numpy as np

from firth.arrays import Array
from firth_trainer.runtime.jit import compile_inline, compile_kernel

LINE_END = -1
# White space between two of these may lie inside a phone or card number.
NUMBER_CHARACTERS = "0123456789().-/"

_NEWLINE, _SPACE, _NUMBER = 1, 2, 4
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def grow_array(array: Array, size: int) -> Array:
    """Return `array`, or a zero-padded copy of it with a capacity of at least `size`."""
    if size <= len(array):
        return array
    larger = np.zeros(max(size, 3 * len(array) // 2), array.dtype)
    larger[: len(array)] = array
    return larger


class Interner:
    """Assigns ids to strings in order of first appearance."""

    def __init__(self, keep_numbers_whole: bool = False) -> None:
        self._byte_classes = np.zeros(256, np.uint8)
        self._byte_classes[list(b" \t\v\f\r")], self._byte_classes[ord("\n")] = _SPACE, _NEWLINE
        self._byte_classes[list(NUMBER_CHARACTERS.encode())] = _NUMBER * keep_numbers_whole
        self.clear()

    def clear(self) -> None:
        self.count = 0
        self._slots = np.zeros(0, np.int32)  # Open addressing: an id + 1, or 0 where free.
        self._text = np.zeros(0, np.uint8)  # Each string is followed by a newline.
        self._starts = np.zeros(1, np.int64)

    @property
    def nbytes(self) -> int:
        return int(self._starts[self.count])

    def intern_text(self, text: str) -> Array:
        """Return the id of each string in `text`, and `LINE_END` for each newline."""
        data = np.frombuffer(text.encode(errors="replace") + b" ", np.uint8)
        max_count = self.count + len(data) // 2 + 1
        self._text = grow_array(self._text, self.nbytes + len(data))
        self._starts = grow_array(self._starts, max_count + 1)
        if 3 * max_count > 2 * len(self._slots):
            self._slots = np.zeros(1 << (2 * max_count).bit_length(), np.int32)
            _rehash_strings(self._slots, self._text, self._starts, self.count)
        ids = np.empty(len(data), np.int32)
        id_count, self.count = _intern_strings(
            data, self._byte_classes, self._slots, self._text, self._starts, self.count, ids
        )
        return ids[:id_count]

    def list_strings_from(self, first_id: int) -> list[str]:
        return self._text[self._starts[first_id] : self.nbytes].tobytes().decode().split("\n")[:-1]

    def get_strings(self, ids: Array) -> list[str]:
        text, ends = self._text.data, self._starts[ids + 1] - 1
        spans = zip(self._starts[ids].tolist(), ends.tolist(), strict=True)
        return [str(text[start:end], "utf-8") for start, end in spans]


@compile_inline
def _hash_to_slot(data: Array, start: int, end: int, slots: Array) -> int:
    state = _FNV_OFFSET
    for i in range(np.uint64(start), np.uint64(end)):
        state = (state ^ np.uint64(data[i])) * _FNV_PRIME
    return np.int64(state ^ (state >> np.uint64(29))) & (len(slots) - 1)  # type: ignore[return-value]


@compile_kernel
def _rehash_strings(slots: Array, text: Array, starts: Array, count: int) -> None:
    for string_id in range(count):
        slot = _hash_to_slot(text, starts[string_id], starts[string_id + 1] - 1, slots)
        while slots[slot]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = string_id + 1


@compile_inline
def _find_string_end(data: Array, byte_classes: Array, end: int) -> int:
    # Spaces between two number characters do not end a string.
    while True:
        while not byte_classes[data[np.uint64(end)]] & (_SPACE | _NEWLINE):
            end += 1
        if byte_classes[data[end - 1]] != _NUMBER:
            return end
        after = end
        while after < len(data) - 1 and byte_classes[data[after]] == _SPACE:
            after += 1
        if byte_classes[data[after]] != _NUMBER:
            return end
        end = after


@compile_inline
def _are_bytes_equal(data: Array, start: int, text: Array, stored_start: int, length: int) -> bool:
    difference = 0
    for i in range(length):
        difference |= data[np.uint64(start + i)] ^ text[np.uint64(stored_start + i)]
    return difference == 0


@compile_kernel
def _intern_strings(
    data: Array,
    byte_classes: Array,
    slots: Array,
    text: Array,
    starts: Array,
    count: int,
    ids: Array,
) -> tuple[int, int]:
    """Intern the strings of `data` into `ids`. Return the number of ids and the new `count`."""
    id_count = start = 0
    while start < len(data):
        if byte_classes[data[start]] & (_SPACE | _NEWLINE):
            ids[id_count] = LINE_END
            id_count += byte_classes[data[start]] == _NEWLINE
            start += 1
            continue
        end = _find_string_end(data, byte_classes, start)
        length, slot = end - start, _hash_to_slot(data, start, end, slots)
        while slots[slot]:
            string_id = slots[slot] - 1
            stored_start = starts[string_id]
            if starts[string_id + 1] - stored_start == length + 1 and _are_bytes_equal(
                data, start, text, stored_start, length
            ):
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            stored_start = starts[count]
            for i in range(length):
                text[stored_start + i] = data[start + i]
            text[stored_start + length] = 10  # A newline.
            count += 1
            starts[count], slots[slot] = stored_start + length + 1, count
        ids[id_count] = slots[slot] - 1
        id_count += 1
        start = end
    return id_count, count
