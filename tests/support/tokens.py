"""The default tokenizer and sample technical terms."""

from pathlib import Path

from firth.text.tokenizer import RULES_VERSION, Tokenizer

INPUTS = Path(__file__).parents[1] / "data/tokens"
TOKENIZER = Tokenizer(version=RULES_VERSION)
split = TOKENIZER.split

TERMS = ["c++", "c#", ".net", "usb-c", "at&t", "3.5mm", "u.s.", "don't", "h₂o", "node.js", "1,000"]
