"""A uniform sample of a corpus's distinct passages, in bounded memory."""

from collections.abc import Iterable, Iterator

from xxhash import xxh3_64_intdigest

from firth_trainer.readers.corpus import Document

MAX_SAMPLE_LENGTH = 10_000_000
MAX_PASSAGE_LENGTH = 4000
# A passage counts as this much longer than it is, which bounds the number of short ones.
PASSAGE_OVERHEAD = 150


def split_passages(text: str) -> Iterator[str]:
    """Yield `text` in parts of at most `MAX_PASSAGE_LENGTH`, cut after a space where it has one."""
    start = 0
    while len(text) - start > MAX_PASSAGE_LENGTH:
        limit = start + MAX_PASSAGE_LENGTH
        end = text.rfind(" ", start, limit) + 1 or limit
        yield text[start:end]
        start = end
    yield text[start:]


class DocumentSample:
    """Keeps the passages with the lowest hashes, so their order in the corpus does not matter.

    A passage is a record, or a line of a file without records. Long ones are split.
    """

    def __init__(self, max_length: int = MAX_SAMPLE_LENGTH) -> None:
        self._passages: dict[int, str] = {}
        self._max_length, self._length, self._hash_limit = max_length, 0, 2**64

    def add_pieces(self, pieces: Iterable[str]) -> Iterator[str]:
        """Yield `pieces`, which may end within a line, and sample their passages."""
        tail = ""
        for piece in pieces:
            if isinstance(piece, Document):
                self._add_documents([piece])
            else:
                *lines, tail = (tail + piece).split("\n")
                *passages, tail = split_passages(tail)
                self._add_documents(lines + passages)
            yield piece
        self._add_documents([tail])

    def _add_documents(self, documents: list[str]) -> None:
        for document in documents:
            for passage in filter(None, map(str.strip, split_passages(document))):
                key = xxh3_64_intdigest(passage.encode(errors="surrogatepass"))
                if key < self._hash_limit and key not in self._passages:
                    self._passages[key] = passage
                    self._length += len(passage) + PASSAGE_OVERHEAD
        if self._length > 2 * self._max_length:
            self._shrink_sample()

    def _shrink_sample(self) -> None:
        keys = sorted(self._passages)
        while self._length > self._max_length:
            self._hash_limit = keys.pop()
            self._length -= len(self._passages.pop(self._hash_limit)) + PASSAGE_OVERHEAD

    def list_passages(self) -> list[str]:
        """Return the sample in the order of its hashes, which is as good as shuffled."""
        self._shrink_sample()
        return [self._passages[key] for key in sorted(self._passages)]


def sample_passages(pieces: Iterable[str]) -> list[str]:
    sample = DocumentSample()
    for _ in sample.add_pieces(pieces):
        pass
    return sample.list_passages()
