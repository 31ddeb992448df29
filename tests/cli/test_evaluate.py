import json


def test_evaluate_compares_models_and_enforces_fail_under(
    evaluation_directory, topics_directory, cli
):
    sets = ["--set", evaluation_directory / "pairs.txt", evaluation_directory / "questions.txt"]
    status, output, _ = cli("evaluate", evaluation_directory / "m", topics_directory, *sets)
    assert (status, output.split()[:4]) == (0, ["set", "measure", "m:1", "topics:1"])
    status, output, _ = cli(
        "evaluate", evaluation_directory / "m", *sets, "--json", "--fail-under", "questions=30"
    )
    assert (status, len(json.loads(output)["results"])) == (0, 3)
    assert (
        cli("evaluate", evaluation_directory / "m", *sets, "--fail-under", "questions.txt=90")[0]
        == 3
    )
    assert cli("evaluate", topics_directory, *sets, "--fail-under", "pairs=-100")[0] == 3
    assert cli("evaluate", topics_directory, *sets, "--fail-under", "other=1")[0] == 1
