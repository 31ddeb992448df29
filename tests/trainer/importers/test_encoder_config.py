import shutil

import numpy as np
import pytest

import firth
from firth_trainer import import_vectors
from tests.helpers import generate_vectors
from tests.support.tiny_encoder import (
    STATES,
    build_modules,
    encode_graph,
    encode_safetensors,
    get_states,
    normalize,
    write_encoder,
)

pytest.importorskip("onnxruntime")

TEXT = "red green green blue"
MEAN = {"modules.json": build_modules("Pooling"), "1_Pooling/config.json": {"pooling_mode": "mean"}}
DENSE = MEAN | {
    "modules.json": build_modules("Pooling", "Dense", "Normalize"),
    "2_Dense/config.json": {},
}
PROMPT = {
    "config_sentence_transformers.json": {"prompts": {"q": "query "}, "default_prompt_name": "q"}
}


@pytest.fixture
def import_encoder(tmp_path):
    def import_files(files):
        source = write_encoder(tmp_path / "source", files)
        import_vectors(source, tmp_path / "m", vocabulary=source / "words.txt", subwords="off")
        shutil.rmtree(source)
        return firth.load(tmp_path / "m")

    return import_files


def assert_embedding(model, text, expected):
    assert model.embed([text])[0] == pytest.approx(normalize(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode_max_tokens": True}, lambda s: s.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
        ({"pooling_mode": "weightedmean"}, lambda s: np.average(s, 0, range(1, 7))),
        (
            {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]},
            lambda s: np.r_[s.sum(0) / 6**0.5, s[0]],
        ),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            lambda s: np.r_[s[0], s.mean(0)],
        ),
    ],
)
def test_declared_pooling_is_applied(import_encoder, pooling, pool):
    model = import_encoder(MEAN | {"1_Pooling/config.json": pooling})
    assert_embedding(model, TEXT, pool(get_states(TEXT)))
    assert model.vector("red")[:4] == pytest.approx(STATES[3])


def test_dense_layer_maps_texts_and_words(import_encoder):
    weights, bias = generate_vectors(3, 4), np.float32([0.1, -0.2, 0.3])
    tensors = encode_safetensors({"linear.bias": bias, "linear.weight": weights})
    model = import_encoder(DENSE | {"2_Dense/model.safetensors": tensors})
    assert_embedding(model, TEXT, np.tanh(weights @ get_states(TEXT).mean(0) + bias))
    expected = np.tanh(weights @ STATES[3] + bias)
    assert model.vector("red") == pytest.approx(expected, abs=1e-6)
    assert model.vector("red", context=TEXT) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("include_prompt", "start"), [(True, 0), (False, 2)])
def test_default_prompt_is_prepended(import_encoder, include_prompt, start):
    model = import_encoder(
        MEAN | PROMPT | {"1_Pooling/config.json": {"include_prompt": include_prompt}}
    )
    assert_embedding(model, TEXT, get_states(f"query {TEXT}")[start:].mean(0))


@pytest.mark.parametrize(
    "files",
    [
        {"sentence_bert_config.json": {"max_seq_length": 4}},
        {"tokenizer_config.json": {"model_max_length": 4}},
    ],
)
def test_text_is_truncated_at_declared_length(import_encoder, files):
    assert_embedding(import_encoder(MEAN | files), TEXT, get_states("red green").mean(0))


def test_text_is_lowercased_if_declared(import_encoder):
    model = import_encoder(MEAN | {"sentence_bert_config.json": {"do_lower_case": True}})
    assert_embedding(model, TEXT.upper(), get_states(TEXT).mean(0))


def test_text_over_attention_limit_is_rejected(import_encoder):
    model = import_encoder(MEAN | {"config.json": {"max_position_embeddings": 8194}})
    assert_embedding(model, "red " * 900 + "blue", get_states("red " * 900 + "blue").mean(0))
    with pytest.raises(firth.TooLarge, match="2,048"):
        model.embed(["red " * 3000])


def test_undeclared_pooling_is_mean_of_chunks(import_encoder, caplog):
    model = import_encoder({})
    expected = get_states("red " * 14).mean(0) + get_states("blue " * 14).mean(0)
    assert_embedding(model, "red " * 14 + "blue " * 14, expected)
    assert "using the mean" in caplog.text


def test_external_weights_are_published(import_encoder):
    graph = encode_graph(location="model.onnx_data")
    model = import_encoder(
        MEAN | {"onnx/model.onnx": graph, "onnx/model.onnx_data": STATES.tobytes()}
    )
    assert_embedding(model, TEXT, get_states(TEXT).mean(0))


UNSUPPORTED_FILES = {
    "logits": {"onnx/model.onnx": encode_graph("logits")},
    "expected the output last_hidden_state": {"config.json": {"hidden_size": 384}},
    "has no onnx/model.onnx_data": {"onnx/model.onnx": encode_graph(location="model.onnx_data")},
    "outside its directory": {"onnx/model.onnx": encode_graph(location="../../weights")},
    "'LSTM' is not supported": {"modules.json": build_modules("Pooling", "LSTM")},
    "'median' is not supported": {"1_Pooling/config.json": {"pooling_mode": "median"}},
    "'Mish' is not supported": DENSE
    | {"2_Dense/config.json": {"activation_function": "torch.nn.Mish"}},
    "PyTorch pickle": DENSE | {"2_Dense/pytorch_model.bin": b""},
    "cannot read modules.json": {"modules.json": b"[{"},
}


@pytest.mark.parametrize("message", UNSUPPORTED_FILES)
def test_unsupported_encoder_is_rejected_by_name(import_encoder, tmp_path, message):
    with pytest.raises(firth.BadFile, match=message):
        import_encoder(MEAN | UNSUPPORTED_FILES[message])
    assert not (tmp_path / "m").exists()
