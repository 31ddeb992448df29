def test_words_filters_by_prefix_and_paginates(cased_model):
    assert cased_model.words("tree", limit=2, offset=1) == [
        ("trees", None, 7),
        ("treetop", None, 9),
    ]
    assert cased_model.words(".") == cased_model.words(offset=10**30) == []
    assert len(cased_model.words()) == len(cased_model)
