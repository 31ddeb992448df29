"""The export formats that can be imported again."""

FORMATS = ["word2vec", "word2vec-text", "glove", "fasttext"]
