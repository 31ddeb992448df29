"""Writing .npy files."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from firth.arrays import Array


def write_array(path: Path, array: Array) -> None:
    """Write `array` to `path`. A full disk raises an `OSError` whose `errno` identifies it."""
    with path.open("wb") as file:
        # Given a real file, NumPy writes through C and reports a short write without an `errno`.
        np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
