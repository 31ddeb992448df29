"""The registry of training methods."""

from firth_trainer.methods.baskets import BASKETS
from firth_trainer.methods.counts import COUNTS
from firth_trainer.methods.glove import GLOVE
from firth_trainer.methods.svd import SVD
from firth_trainer.methods.word2vec.specs import CBOW, SKIPGRAM

METHODS = {spec.name: spec for spec in (SKIPGRAM, CBOW, GLOVE, SVD, COUNTS, BASKETS)}
DEFAULT_METHOD, BASKET_METHOD = SKIPGRAM.name, BASKETS.name
