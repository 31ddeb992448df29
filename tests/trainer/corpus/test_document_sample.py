from firth_trainer.corpus.document_sample import (
    MAX_PASSAGE_LENGTH,
    PASSAGE_OVERHEAD,
    DocumentSample,
    sample_passages,
)
from firth_trainer.readers.corpus import read_texts


def test_sample_is_bounded_uniform_and_independent_of_order():
    lines, samples = [f"{i:05}\n" for i in range(20_000)], []
    for pieces in (lines, lines[::-1] + lines):
        sample = DocumentSample(max_length=500 * (5 + PASSAGE_OVERHEAD))
        assert list(sample.add_pieces(pieces)) == pieces
        samples.append(sample.list_passages())
    assert samples[0] == samples[1]
    assert len(samples[0]) == 500
    assert 200 < sum(int(line) < 10_000 for line in samples[0]) < 300


def test_passages_do_not_depend_on_block_boundaries():
    text = "first line\n\n" + " ".join(map(str, range(5000))) + "\nlast"
    passages = sample_passages([text])
    assert sample_passages(text[i : i + 777] for i in range(0, len(text), 777)) == passages
    assert max(map(len, passages)) <= MAX_PASSAGE_LENGTH
    assert sorted(" ".join(passages).split()) == sorted(text.split())


def test_record_is_one_passage():
    assert sorted(sample_passages(read_texts(["a\nb", "c"]))) == ["a\nb", "c"]
