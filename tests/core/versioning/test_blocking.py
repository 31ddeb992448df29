import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import firth
import firth_trainer
from tests.support.versions import (
    WORDS,
    block_words,
    corrupt_file,
    import_version,
    list_blocked_words,
)


def test_list_applies_to_older_and_open_versions_until_replaced(model_directory, tmp_path):
    opened = firth.load(model_directory)
    block_words(model_directory, tmp_path, "ann")
    assert list_blocked_words(opened) == list_blocked_words(f"{model_directory}:1") == {"ann"}
    opened.export(tmp_path / "export.txt", "glove")
    assert "ann" not in (tmp_path / "export.txt").read_text()
    block_words(model_directory, tmp_path, "bob", replace=True)
    assert list_blocked_words(opened) == list_blocked_words(f"{model_directory}:2") == {"bob"}
    assert list_blocked_words(firth_trainer.add_index(f"{model_directory}:2")) == {"bob"}
    assert block_words(model_directory, tmp_path, replace=True).info()["parts"] == []


def test_overlapping_additions_add_up(model_directory, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda word: block_words(model_directory, tmp_path, word), WORDS[:4]))
    assert list_blocked_words(model_directory) == set(WORDS[:4])


def test_list_survives_rollback_and_derivation(model_directory, tmp_path):
    block_words(model_directory, tmp_path, "ann")
    shutil.rmtree(model_directory / "2")
    assert list_blocked_words(model_directory) == {"ann"}
    assert list_blocked_words(firth_trainer.add_index(f"{model_directory}:1")) == {"ann"}
    assert list_blocked_words(import_version(model_directory, 1, drop_parts=True)) == {"ann"}


def test_refine_adds_to_the_list_of_its_output(model_directory, tmp_path):
    block_words(model_directory, tmp_path, "ann")
    import_version(tmp_path / "other")
    block_words(tmp_path / "other", tmp_path, "bob")
    (tmp_path / "pairs.txt").write_text("cyd dee\n")
    firth_trainer.refine(
        f"{model_directory}:1", tmp_path / "other", synonyms=tmp_path / "pairs.txt"
    )
    assert list_blocked_words(tmp_path / "other:1") == {"ann", "bob"}


def test_version_copied_by_hand_brings_its_list(model_directory, tmp_path):
    block_words(model_directory, tmp_path, "ann")
    opened = import_version(tmp_path / "other")
    (tmp_path / "other/2").mkdir()
    assert list_blocked_words(opened) == set()
    shutil.copytree(model_directory / "2", tmp_path / "other/2", dirs_exist_ok=True)
    assert list_blocked_words(opened) == list_blocked_words(tmp_path / "other:1") == {"ann"}
    shutil.rmtree(tmp_path / "other/2")
    assert list_blocked_words(opened) == {"ann"}


def test_unreadable_list_stops_answers_until_replaced(model_directory, tmp_path):
    opened = block_words(model_directory, tmp_path, "ann")
    path = model_directory / "blocklist.json"
    path.write_text(path.read_text().replace('"ann"', '"anna"'))
    for action in (opened.words, lambda: firth.load(f"{model_directory}:1")):
        with pytest.raises(firth.DamagedModel, match="--replace"):
            action()
    block_words(model_directory, tmp_path, "bob", replace=True)
    assert list_blocked_words(opened) == {"bob"}


@pytest.mark.parametrize("name", ["parts/blocklist/entries/text.npy", "manifest.json"])
def test_damaged_part_matters_only_as_the_last_copy(model_directory, tmp_path, name):
    block_words(model_directory, tmp_path, "ann")
    corrupt_file(model_directory / "2" / name)
    assert list_blocked_words(f"{model_directory}:1") == {"ann"}
    (model_directory / "blocklist.json").unlink()
    with pytest.raises(firth.DamagedModel, match="blocklist"):
        firth.load(f"{model_directory}:1")


def test_format_1_honours_its_newest_list(model_directory, tmp_path):
    block_words(model_directory, tmp_path, "ann")
    block_words(model_directory, tmp_path, "bob", replace=True)
    (model_directory / "blocklist.json").unlink()
    for path in model_directory.glob("*/manifest.json"):
        fields = json.loads(path.read_text()) | {"format": 1}
        path.unlink()
        path.write_text(json.dumps(fields))
    lists = [list_blocked_words(f"{model_directory}:{number}") for number in (1, 2, 3)]
    assert lists == [{"bob"}, {"ann", "bob"}, {"bob"}]
    assert not (model_directory / "blocklist.json").exists()  # Readers write nothing.
    assert list_blocked_words(firth_trainer.add_index(f"{model_directory}:1")) == {"bob"}


def test_long_line_is_split_or_refused(model_directory, tmp_path):
    (path := tmp_path / "long.txt").write_text('"bob"; ' + "ann, " * 40_000)
    assert list_blocked_words(firth_trainer.add_blocklist(model_directory, path)) == {"ann", "bob"}
    path.write_text("ann\n" + "x" * 200_000)
    with pytest.raises(firth.BadFile, match="line 2: expected an entry of at most 1,024"):
        firth_trainer.add_blocklist(model_directory, path)
