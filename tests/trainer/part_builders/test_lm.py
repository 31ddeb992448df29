import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from firth_trainer import add_blocklist, add_lm, train
from tests import oracles
from tests.helpers import FAST_OPTIONS, create_model, generate_vectors, get_data_path, run_server
from tests.support.markov_text import MARKOV_LINES, TOPIC_WORDS, generate_markov_lines


def build_reference_kneser_ney(lines, order, min_ngram_count):
    """Return a function that scores a line by the textbook modified Kneser-Ney recursion."""
    totals = Counter(word for line in lines for word in line.split())
    known = {word for word, count in totals.items() if count > 1} | {"</s>", "<unk>"}
    raw = Counter()
    for line in lines:
        words = ["<s>", *(w if w in known else "<unk>" for w in line.split()), "</s>"]
        for end in range(2, len(words) + 1):
            raw.update(tuple(words[start:end]) for start in range(max(end - order, 0), end))
    continuation_counts, successors = Counter(gram[1:] for gram in raw), defaultdict(dict)
    for gram, count in raw.items():
        successors[gram[:-1]][gram[-1]] = (
            count if len(gram) == order or gram[0] == "<s>" else continuation_counts[gram]
        )
    discounts = []
    for length in range(order):
        n = Counter(
            c
            for context, values in successors.items()
            if len(context) == length
            for c in values.values()
        )
        values = all(n[c] for c in (1, 2, 3, 4)) and [
            c - (c + 1) * n[1] / (n[1] + 2 * n[2]) * n[c + 1] / n[c] for c in (1, 2, 3)
        ]
        discounts.append([0, *(values if values and min(values) > 0 else [0.5, 1, 1.5])])

    def compute_probability(word, context):
        lower = compute_probability(word, context[1:]) if context else 1 / len(known)
        if not (observed := successors.get(context)):
            return lower
        discounted = {
            w: c
            if context and raw[*context, w] < min_ngram_count
            else discounts[len(context)][min(c, 3)]
            for w, c in observed.items()
        }
        return (
            observed.get(word, 0) - discounted.get(word, 0) + sum(discounted.values()) * lower
        ) / sum(observed.values())

    def compute_logprobs(line):
        words = ["<s>", *(w if w in known else "<unk>" for w in line.split()), "</s>"]
        contexts = (tuple(words[max(i - order + 1, 0) : i]) for i in range(1, len(words)))
        return [
            math.log(compute_probability(*pair)) for pair in zip(words[1:], contexts, strict=True)
        ]

    return compute_logprobs


@pytest.mark.parametrize(("order", "min_ngram_count"), [(1, 2), (2, 1), (3, 2), (5, 1), (5, 3)])
def test_ngram_probabilities_match_reference_kneser_ney(
    topics_copy, lm_corpus, order, min_ngram_count
):
    model, expected = (
        add_lm(topics_copy, lm_corpus, order=order, min_ngram_count=min_ngram_count),
        build_reference_kneser_ney(MARKOV_LINES, order, min_ngram_count),
    )
    for line in [*generate_markov_lines(30, 1), "plum once zebra peach", "twice"]:
        for token, logprob in zip(model.perplexity(line).tokens, expected(line), strict=True):
            assert not token.known or token.logprob == pytest.approx(logprob, abs=1e-4)


def test_sentence_seen_once_is_not_recited(topics_copy, tmp_path):
    lines = [*MARKOV_LINES, "vault code swordfish", "plum vault", "code peach", "swordfish plum"]
    (tmp_path / "text").write_text("\n".join(lines))
    unpruned = add_lm(topics_copy, tmp_path / "text", min_ngram_count=1)
    assert unpruned.next_word("vault code")[0].word == "swordfish"
    model = add_lm(topics_copy, tmp_path / "text")
    assert "swordfish" not in dict(model.next_word("vault code"))
    model.export(tmp_path / "arpa", "arpa")
    assert "code swordfish" not in (tmp_path / "arpa").read_text()


def test_lm_survives_retraining_and_honors_blocklist(corpus, topics_copy, lm_corpus, tmp_path):
    before = add_lm(topics_copy, lm_corpus).perplexity("plum cherry")
    assert train(corpus, topics_copy, seed=3, **FAST_OPTIONS).perplexity("plum cherry") == before
    (tmp_path / "blocked").write_text("Cherry\ntwice\n")
    model = add_blocklist(topics_copy, tmp_path / "blocked")
    assert not {"cherry", "twice"} & {word for word, _ in model.next_word("plum", k=99)}
    model.export(tmp_path / "arpa", "arpa")
    assert not {"cherry", "twice"} & set((tmp_path / "arpa").read_text().split())
    with run_server(tmp_path, topics_copy) as server:
        assert "cherry" not in server.get("next-word", text="plum", model="topics:2").text


def test_identifiers_are_masked_for_imported_vectors(tmp_path):
    create_model(tmp_path / "m", TOPIC_WORDS, generate_vectors(len(TOPIC_WORDS), 4))
    (tmp_path / "text").write_text("write to ann@example.org today\n" * 5)
    assert add_lm(tmp_path / "m", tmp_path / "text").next_word("write to")[0].word == "<email>"


def test_treebank_perplexity_matches_published_value_and_kenlm(tmp_path, run_oracle):
    training_path = get_data_path("eval/lm/ptb.train.txt")
    train(
        texts=["a b"], output=tmp_path / "m", tokenizer="whitespace", subwords="off", **FAST_OPTIONS
    )
    model = add_lm(tmp_path / "m", training_path, min_count=1, min_ngram_count=1)
    lines = get_data_path("eval/lm/ptb.test.txt").read_text().splitlines()
    scored = model.perplexity("\n".join(lines))
    assert scored.perplexity == pytest.approx(141.2, rel=0.01)
    model.export(tmp_path / "ptb.arpa", "arpa")
    expected = np.log(10) * np.array(
        run_oracle(oracles.score_with_kenlm, tmp_path / "ptb.arpa", lines)
    )
    assert np.allclose([token.logprob for token in scored.tokens], expected, atol=1e-4)
