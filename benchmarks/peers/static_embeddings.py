"""Embed the JSON array of texts on stdin with WordLlama; save the vectors and print the CPU time."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import wordllama

if __name__ == "__main__":
    # The wheel has the weights and the tokenizer.
    package_directory = Path(wordllama.__file__).parent
    model = wordllama.WordLlama.load(cache_dir=package_directory, disable_download=True)
    texts, start = json.load(sys.stdin), time.process_time()
    vectors = model.embed(texts, norm=True)
    print(time.process_time() - start)
    np.save(sys.argv[1], np.nan_to_num(vectors))
