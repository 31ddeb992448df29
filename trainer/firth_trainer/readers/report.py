"""What a run read and skipped, so that a misread shows in its log."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from firth.errors import BadFile

log = logging.getLogger(__name__)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass
class ReadReport:
    file_counts: Counter[str] = field(default_factory=Counter)
    """The number of files for each description, such as "CSV, column 'text'"."""
    record_counts: Counter[str] = field(default_factory=Counter)
    missing_count: int = 0
    malformed_count: int = 0
    first_problem: str = ""

    def merge(self, other: ReadReport) -> None:
        self.file_counts.update(other.file_counts)
        self.record_counts.update(other.record_counts)
        self.missing_count += other.missing_count
        self.malformed_count += other.malformed_count
        self.first_problem = self.first_problem or other.first_problem

    def write_log(self) -> None:
        for description, file_count in self.file_counts.items():
            record_count = self.record_counts[description]
            records = f"{format_count(record_count, 'record')} in " if record_count else ""
            log.info("read %s%s: %s", records, format_count(file_count, "file"), description)
        if self.missing_count:
            log.warning(
                "skipped %s with a missing value", format_count(self.missing_count, "record")
            )
        if self.malformed_count:
            skipped = format_count(self.malformed_count, "malformed record")
            log.warning("skipped %s; the first is %s", skipped, self.first_problem)


@dataclass
class FileContext:
    """One file's name for messages, the fields to read from it, and the run's report."""

    name: str
    fields: dict[str, str | None]
    """Each option's field, by name or number. The first is `--text-field`, where None is the default."""
    report: ReadReport = field(default_factory=ReadReport)
    skip_bad_records: bool | None = None
    """None if the file is not a corpus, so that errors name none of a corpus's options."""
    selected_field: str | None = None
    """The name of the text field, once a reader has selected it."""
    is_continuation: bool = False
    """Whether this is a later shard of a file, which the report must not count again."""

    def report_bad_record(self, line_number: int, problem: str) -> None:
        """Count the record as skipped, or raise `BadFile` without `skip_bad_records`."""
        message = f"{self.name}, line {line_number}: {problem}"
        if self.skip_bad_records is None:
            raise BadFile(message)
        if not self.skip_bad_records:
            raise BadFile(f"{message}; --skip-bad-records skips such records")
        self.report.malformed_count += 1
        self.report.first_problem = self.report.first_problem or message
