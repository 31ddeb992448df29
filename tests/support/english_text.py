"""A small English corpus: enough for language detection, and for bigrams of five occurrences."""

import firth_trainer

SENTENCES = [
    "the atm machine kept my card and i need an answer today",
    "i would rather receive an email about the transfer",
    "i am unable to change the address on my account",
    "why was an extra charge added to my last payment",
    "please tell me when the money will arrive",
    "can you help me with an exchange rate question",
    "my friend sent an order but it has not been paid yet",
    "there is an error in the statement for this month",
    "how long does an international withdrawal take from another country",
    "where should i report that someone used our business number",
    "we visit new york every year because they have good service",
]
ENGLISH_LINES = SENTENCES * 6


def train_english_model(directory, lines=ENGLISH_LINES, **options):
    options = {"dim": 16, "epochs": 1, "threads": 1, "subwords": "off", **options}
    return firth_trainer.train(texts=lines, output=directory, **options)
