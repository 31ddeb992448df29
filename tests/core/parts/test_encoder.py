"""Comparisons with the encoder that FIRTH_ENCODER names: hf:Xenova/all-MiniLM-L6-v2."""

import json
from pathlib import Path

import numpy as np
import pytest

import firth
from tests.support.encoder import LOAN_CONTEXT, MONEY, RIVER_CONTEXT, WATER


@pytest.fixture(scope="module")
def run_encoder(encoder_files):
    """Return a callable that gives a text's word pieces and their last hidden states."""
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(encoder_files / "tokenizer.json").compile()
    session = onnxruntime.InferenceSession(encoder_files / "onnx/model.onnx")

    def run(text):
        encoded = tokenizer.encode(text, padding=None, truncation=None)
        fields = {
            "input_ids": "ids",
            "attention_mask": "attention_mask",
            "token_type_ids": "type_ids",
        }
        feeds = {name: np.array([getattr(encoded, field)]) for name, field in fields.items()}
        return tokenizer.decode_tokens(encoded), session.run(None, feeds)[0][0]

    return run


def test_word_vector_is_mean_of_pieces(encoder_model, run_encoder):
    pieces, states = run_encoder("unfriendliest")
    assert len(pieces) > 4
    assert encoder_model.vector("unfriendliest") == pytest.approx(
        states[1:-1].mean(axis=0), abs=1e-4
    )
    sentence = "He was the Unfriendliest, wasn't he?"
    expected = run_encoder(sentence)[1][4 : 2 + len(pieces)].mean(axis=0)
    assert encoder_model.vector("unfriendliest", context=sentence) == pytest.approx(
        expected, abs=1e-4
    )
    assert "😀" not in encoder_model


def test_context_matches_whole_words_only(encoder_model, run_encoder):
    sentence = "Banking is what a bank does."
    pieces, states = run_encoder(sentence)
    assert encoder_model.vector("bank", context=sentence) == pytest.approx(
        states[pieces.index("bank")], abs=1e-4
    )
    assert encoder_model.resolve("does", context=sentence).source == "context"
    with pytest.raises(firth.InvalidRequest, match="does not occur"):
        encoder_model.vector("ban", context=sentence)
    with pytest.raises(firth.UnknownWord):
        encoder_model.vector("😀", context="a 😀")


@pytest.mark.parametrize(
    ("before", "after", "kept"), [(2000, 2000, 254), (2000, 9, 500), (3, 2000, 3)]
)
def test_long_context_is_truncated_around_word(encoder_model, run_encoder, before, after, kept):
    expected = run_encoder("red " * kept + "bank" + " blue" * (509 - kept))[1][1 + kept]
    context = "red " * before + "bank" + " blue" * after
    assert encoder_model.vector("bank", context=context) == pytest.approx(expected, abs=1e-4)


def test_context_selects_sense(encoder_model):
    river_neighbors, loan_neighbors = (
        {w for w, _ in encoder_model.neighbors("bank", 2, context=c)}
        for c in (RIVER_CONTEXT, LOAN_CONTEXT)
    )
    assert river_neighbors & set(WATER)
    assert loan_neighbors <= set(MONEY)
    assert encoder_model.similarity(
        "bank", "shore", context=RIVER_CONTEXT
    ) > encoder_model.similarity("bank", "shore", context=LOAN_CONTEXT)
    a, b = (
        encoder_model.vector("bank", context=c, normalize=True)
        for c in (RIVER_CONTEXT, LOAN_CONTEXT)
    )
    similarity = encoder_model.similarity(
        "bank", "bank", context=RIVER_CONTEXT, context_b=LOAN_CONTEXT
    )
    assert similarity == pytest.approx(a @ b, abs=1e-5)


def test_embed_matches_sentence_transformers(encoder_model):
    """The last text exceeds the 256 pieces that the original repository declares."""
    cases = json.loads(Path(__file__).with_name("sentence_transformers.json").read_bytes())["cases"]
    expected = np.array([case["embedding"] for case in cases])
    assert encoder_model.embed([case["text"] for case in cases]) == pytest.approx(
        expected, abs=1e-4
    )
