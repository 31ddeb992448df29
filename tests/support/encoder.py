"""Context sentences for the encoder tests."""

WATER, MONEY = ["river", "shore", "stream", "riverside"], ["loan", "mortgage", "credit", "banking"]

RIVER_CONTEXT, LOAN_CONTEXT = "We fished from the bank of the river.", "The Bank approved my loan."
