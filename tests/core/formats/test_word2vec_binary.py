import io

import numpy as np
import pytest

import firth
from firth.formats.detect import open_vector_file
from tests.helpers import encode_binary_vectors, generate_vectors


def read_rows(content):
    stream = io.BytesIO(content)
    stream.name, stream.size = "file", len(content)
    blocks = list(open_vector_file(stream, None).read_rows())
    words = [word.decode() for block in blocks for word in block.words]
    return words, b"".join(block.vectors.tobytes() for block in blocks)


@pytest.mark.parametrize("newline", [b"", b"\n"])
@pytest.mark.parametrize("dim", [10, 50, 300])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_keys_may_contain_spaces(newline, dim, dtype):
    tails = [
        "",
        " york",
        " c",
        " car",
        " of the rings",
        "",
        " 北京",
        " 7",
        " 2000",
        " 123",
        " " + "x" * 60,
    ]
    words = [f"w{i}{tails[(i + 1) % len(tails)]}" for i in range(3000)]
    vectors = generate_vectors(len(words), dim).astype(dtype).astype(np.float32)
    assert read_rows(encode_binary_vectors(words, vectors, newline)) == (words, vectors.tobytes())


@pytest.mark.parametrize("newline", [b"", b"\n"])
@pytest.mark.parametrize("dim", [1, 2, 5, 50])
def test_space_bytes_in_vectors_do_not_extend_keys(newline, dim):
    words, vectors = [f"w{i}" for i in range(5000)], generate_vectors(5000, dim)
    assert read_rows(encode_binary_vectors(words, vectors, newline)) == (words, vectors.tobytes())


def test_printable_binary_file_is_not_taken_for_text():
    assert read_rows(b"1 1\n0 g{b;\n") == (["0"], b"g{b;")


@pytest.mark.parametrize("newline", [b"", b"\n"])
@pytest.mark.parametrize("fault", ["smaller-dim", "larger-dim", "float64", "lost-byte", "crlf"])
def test_misaligned_file_is_rejected(newline, fault):
    words, vectors = [f"word{i}" for i in range(200)], generate_vectors(200, 50)
    content = encode_binary_vectors(words, vectors, newline)
    offset = content.index(b"word100 ") + 20
    content = {
        "smaller-dim": content.replace(b" 50\n", b" 49\n", 1),
        "larger-dim": content.replace(b" 50\n", b" 51\n", 1),
        "float64": encode_binary_vectors(words, vectors.astype("<f8").view("<f4"), newline).replace(
            b" 100\n", b" 50\n", 1
        ),
        "lost-byte": content[:offset] + content[offset + 1 :],
        "crlf": content.replace(b"\n", b"\r\n"),
    }[fault]
    with pytest.raises(firth.BadFile, match=r"damaged|truncated"):
        read_rows(content)
