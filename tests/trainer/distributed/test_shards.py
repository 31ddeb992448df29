import json

import pytest

from firth_trainer.distributed.shards import assign_shards
from firth_trainer.readers.report import ReadReport
from firth_trainer.settings import ReadingSettings
from tests.helpers import generate_topic_lines

LINES = generate_topic_lines()


@pytest.mark.parametrize(
    ("files", "worker_count"),
    [
        ({"a.txt": "\r\n".join(LINES)}, 4),
        ({"a.txt": " ".join(LINES)}, 4),
        ({"a.jsonl": "\n".join(json.dumps({"text": line}) for line in LINES)}, 4),
        (
            {
                "a.jsonl": "\n".join(
                    json.dumps({"body": line} | ({"text": "x"} if i > 100 else {}))
                    for i, line in enumerate(LINES)
                )
            },
            4,
        ),
        ({"a.json": json.dumps([{"text": line} for line in LINES], indent=1)}, 1),
        ({"a.txt": "<html>" + "".join(f"<p>{line}</p>\n" for line in LINES)}, 1),
        ({"a.csv": "\n".join(["text", *LINES])}, 1),
        ({f"{i}.csv": "\n".join(["text", *LINES[150 * i : 150 * i + 150]]) for i in range(8)}, 4),
    ],
    ids=["lines", "one line", "json", "later field", "array", "html", "table", "tables"],
)
def test_shards_contain_each_word_once(tmp_path, files, worker_count):
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    assignments = assign_shards(sorted(tmp_path.iterdir()), 4, settings := ReadingSettings())
    report = ReadReport()
    texts = [
        "".join(
            piece for shard in assignment for piece in shard.read_text(settings, report)
        ).split()
        for assignment in assignments
    ]
    assert [word for text in texts for word in text] == " ".join(LINES).split()
    assert report.file_counts.total() == len(files)
    assert [len(text) for text in texts] == pytest.approx(
        [12_000 / worker_count] * worker_count, rel=0.05
    )
