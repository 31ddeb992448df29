"""Train gensim's item2vec on a CSV of invoice lines, and save it in word2vec's binary format."""

import csv
import os
import sys
from collections import defaultdict
from pathlib import Path

from gensim.models import Word2Vec

if __name__ == "__main__":
    source, output = sys.argv[1:]
    baskets = defaultdict(dict)
    with Path(source).open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            baskets[row["InvoiceNo"]][row["StockCode"]] = None
    model = Word2Vec(
        [list(basket) for basket in baskets.values()],
        sg=1,
        window=50,
        epochs=10,
        workers=os.cpu_count(),
    )
    model.wv.save_word2vec_format(output, binary=True)
