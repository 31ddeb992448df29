def test_export_overwrites_only_with_force(topics_directory, tmp_path, cli):
    (path := tmp_path / "file").write_text("precious")
    assert "--force" in cli("export", topics_directory, path, "--format", "glove")[2]
    assert path.read_text() == "precious"
    assert cli("export", topics_directory, path, "--format", "glove", "--force")[0] == 0
    assert len(path.read_text().splitlines()) == 32
    assert list(tmp_path.iterdir()) == [path]
