from xml.etree import ElementTree

import numpy as np
import pytest

import firth
from firth.rendering.maps import render_map
from tests.support.versions import block_words


def list_labels(svg):
    return sorted(element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text"))


def test_words_stay_text():
    words = ["</text><script>alert(1)", '"&amp;', "]]>", "東京"]
    svg = render_map([(word, 0, 0, i) for i, word in enumerate([*words, "a\x01\u202e\uffff"])])
    assert list_labels(svg) == sorted([*words, r"a\x01\u202e\uffff"])


@pytest.mark.parametrize("point_count", [0, 1, 40, 300])
def test_labels_of_clustered_points_are_apart_and_inside_the_map(point_count):
    random = np.random.default_rng(0)
    centers = random.uniform(-1, 1, (8, 2))[np.arange(point_count) % 8]
    coordinates = random.normal(centers, 0.12)
    root = ElementTree.fromstring(
        render_map([(f"word{i:03}", x, y, 0) for i, (x, y) in enumerate(coordinates)])
    )
    anchors = [(text.get("x"), text.get("y")) for text in root.iterfind(".//{*}text")]
    anchors = np.array(anchors, float).reshape(point_count, 2)
    label_size = np.array([50, 13])  # As measured in Arial.
    is_overlapping = (abs(anchors - anchors[:, None]) < label_size).all(axis=2)
    assert is_overlapping.sum() == point_count  # Each label overlaps only itself.
    map_size = np.array([root.get("width"), root.get("height")], float)
    assert ((anchors >= label_size / 2) & (anchors <= map_size - label_size / 2)).all()


def test_command_writes_the_map_that_notebooks_show(topics_copy, tmp_path, cli):
    model = block_words(topics_copy, tmp_path, "cherry", "plums")
    arguments = "projection", topics_copy, "plum", "plums", "cherry", "--method", "pca", "--output"
    assert cli(*arguments, path := tmp_path / "map.svg")[:2] == (0, "")
    projection = model.projection(["plum", "plums", "cherry"], method="pca")
    assert path.read_text() == projection._repr_svg_()
    assert list_labels(path.read_text()) == sorted(point.word for point in projection)
    assert not {"plums", "cherry"} & set(list_labels(path.read_text()))
    assert isinstance(projection[0], firth.Point)
    assert "--force" in cli(*arguments, path)[2]
    assert cli(*arguments, path, "--force")[0] == 0
    assert (
        "--output: expected a file name that ends in .svg" in cli(*arguments, tmp_path / "m.png")[2]
    )
