"""The vocabulary of a part that was counted from a corpus."""

from firth.parts.spec import PartRecord
from firth.storage.version import Version
from firth.text.terms import TermSplitter
from firth.text.tokenizer import Tokenizer


class CorpusWords:
    """A part has its own words and tokenizer, since it can outlive the vectors."""

    def __init__(self, version: Version, words_file: str, record: PartRecord) -> None:
        self.words = version.get_strings(words_file)
        self.splitter = TermSplitter(
            Tokenizer(**record["tokenizer"]),
            version.get_strings("words"),
            version.find_strings("phrases"),
        )

    def find_rank(self, word: str) -> int | None:
        """Return the rank of `word`, else of its normal form: an import's keys keep their case."""
        if (rank := self.words.get_rank(word)) is not None:
            return rank
        return self.words.get_rank(self.splitter.tokenizer.normalize(word))
