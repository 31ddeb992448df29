"""A small corpus, and functions that encode it as files."""

import io
import zipfile

from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from firth_trainer import train
from firth_trainer.readers.corpus import read_sources
from firth_trainer.readers.streams import Source
from firth_trainer.runtime.progress import ignore_progress
from firth_trainer.settings import GroupingSettings
from tests.helpers import FAST_OPTIONS, generate_topic_lines

LINES = [f'{line}, "café" don\'t; naïve' for line in generate_topic_lines(60)]

TEXT = "".join(line + "\n" for line in LINES)

OPTIONS = FAST_OPTIONS | {"epochs": 2}


def create_zip(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def encode_parquet(columns, **options):
    arrays = {name: Array(values, DataType.string()) for name, values in columns.items()}
    write_parquet(Table.from_pydict(arrays), file := io.BytesIO(), **options)
    return file.getvalue()


def train_on_file(directory, name, content, **options):
    (directory / name).write_bytes(content)
    return train(directory / name, directory / "m", **OPTIONS | options)


def create_source(name, content):
    return Source(name, len(content), lambda: io.BufferedReader(io.BytesIO(content)))


def read_file_lines(name, content, **options):
    """Return the lines that training would read from a file, with white space normalized."""
    sources, settings = [create_source(name, content)], GroupingSettings.parse(options)
    lines = "".join(read_sources(sources, settings, ignore_progress)).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]
