import errno
import resource
import signal

import numpy as np
import pytest

from firth.storage.array_file import write_array


def test_short_array_write_keeps_its_errno(tmp_path):
    """A file size limit cuts a write short, as a full disk does. `np.save` loses the errno."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 26, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as raised:
            write_array(tmp_path / "array.npy", np.zeros(1 << 24))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert raised.value.errno == errno.EFBIG
