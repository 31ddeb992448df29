import json

import numpy as np
import pytest

import firth
import firth_trainer
from firth.text.stemming import detect_language
from firth_trainer.evaluation.bm25 import Bm25Index
from firth_trainer.evaluation.retrieval import compute_ndcg
from firth_trainer.evaluation.retrieval_sets import read_collection
from tests.helpers import generate_topic_lines, get_data_path
from tests.support.english_text import ENGLISH_LINES, train_english_model

DOCUMENTS = ["plum plum apricot", "cello violin", "", "violin"]


def write_collection(directory, judgements, documents=DOCUMENTS, queries=("plum", "cello", "qzxj")):
    for name, texts in (("corpus", documents), ("queries", queries)):
        records = ({"_id": i, "title": None, "text": text} for i, text in enumerate(texts))
        (directory / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    (directory / "qrels").mkdir()
    (directory / "qrels/test.tsv").write_bytes(judgements.encode())
    return directory


def test_ndcg_equals_trec_eval():
    trec_eval = pytest.importorskip("pytrec_eval")
    random = np.random.default_rng(0)
    for document_count in (4, 12, 30, 30, 30):
        scores = random.normal(size=document_count)
        gains = {int(i): int(random.integers(1, 4)) for i in random.choice(document_count, 15)}
        evaluator = trec_eval.RelevanceEvaluator(
            {"q": {str(i): gain for i, gain in gains.items()}}, {"ndcg_cut.10"}
        )
        expected = evaluator.evaluate({"q": {str(i): s for i, s in enumerate(scores.tolist())}})
        assert compute_ndcg(scores, gains) == pytest.approx(expected["q"]["ndcg_cut_10"])


def test_bm25_equals_bm25s():
    bm25s = pytest.importorskip("bm25s")
    lines = [" ".join(line.split()[: 2 + i % 8]) for i, line in enumerate(generate_topic_lines(60))]
    index, reference = Bm25Index(lines), bm25s.BM25()
    terms = [
        [stem for stem, count in index.weigh_terms(line).items() for _ in range(int(count))]
        for line in lines
    ]
    reference.index(terms, show_progress=False)
    np.testing.assert_allclose(
        index.compute_scores([index.weigh_terms(line) for line in lines[:8]]),
        [reference.get_scores(query) for query in terms[:8]],
        rtol=1e-5,
    )


def test_bm25_finds_words_of_unspaced_scripts():
    index = Bm25Index(["我们去北京大学", "今天天气很好"])
    assert (index.compute_scores([index.weigh_terms("北京"), {}]) > 0).tolist() == [
        [True, False],
        [False, False],
    ]


@pytest.mark.parametrize(("name", "language"), [("en", "english"), ("de", "german")])
def test_language_is_detected(name, language):
    with get_data_path(f"corpus/wiki-{name}.txt").open() as file:
        assert Bm25Index(file.readlines(100_000)).language == language
    assert detect_language(["a1", "北京"]) == "none"


@pytest.mark.parametrize(
    "judgements",
    [
        "query-id\tcorpus-id\tscore\n0\t0\t2\n1\t3\t1\n1\t1\t0\n2\t0\t1\n",
        "\ufeff0,0,2\r\n1,3,1\r\n2,0,1\r\n9,0,1\r\n",
        "0 Q0 0 2\n1 Q0 3 1\n2 Q0 0 1",
    ],
)
def test_judgements_are_read_in_each_layout(tmp_path, judgements):
    collection = read_collection(write_collection(tmp_path, judgements))
    assert collection.documents == DOCUMENTS
    assert collection.gains == [{0: 2}, {3: 1}, {0: 1}]


@pytest.mark.parametrize(
    ("judgements", "message"),
    [("0\t0\t1\n1\t1\thigh\n", "line 2: expected a query id"), ("7\t7\t1\n", "judges no document")],
)
def test_bad_judgements_are_refused(tmp_path, judgements, message):
    with pytest.raises(firth.BadFile, match=message):
        read_collection(write_collection(tmp_path, judgements))


def test_retrieval_scores_models_beside_bm25(tmp_path, topics_directory, cli):
    write_collection(tmp_path, "0\t0\t1\n1\t3\t1\n2\t0\t1\n")
    baseline, model = firth_trainer.evaluate(topics_directory, task="retrieval", test=tmp_path)
    assert (baseline.model, baseline.measure, baseline.covered) == ("bm25", "ndcg@10", 2)
    assert baseline.score == pytest.approx(100 / 3, abs=0.001)
    assert model.interval[0] < baseline.score < model.score
    assert (model.covered, model.total) == (2, 3)
    arguments = "evaluate", topics_directory, "--task", "retrieval", "--test"
    assert cli(*arguments, tmp_path, "--fail-under", f"{tmp_path.name}=40")[0] == 0
    assert "expected a directory in BEIR's layout" in cli(*arguments, tmp_path / "qrels")[2]


def test_expansion_is_scored_with_and_without_stemming(tmp_path):
    documents = [*ENGLISH_LINES[:11], "payments transfers cards charges"]
    train_english_model(tmp_path / "m", documents * 6)
    # The relevant document of the first query has only an inflection of it. The second is a typo.
    write_collection(tmp_path, "0\t11\t1\n1\t2\t1\n", documents, ["card", "acount"])
    baseline, model = firth_trainer.evaluate(tmp_path / "m", task="retrieval", test=tmp_path)
    assert [score.score for score in baseline.sections.values()] == [baseline.score, 0]
    assert list(model.sections) == ["expand, stemmed", "expand, unstemmed"]
    assert model.sections["expand, stemmed"].score >= baseline.score + 30
    assert model.sections["expand, unstemmed"].score > 70
