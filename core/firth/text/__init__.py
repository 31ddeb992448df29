"""Tokenization, n-grams, vocabularies, spelling and blocklists."""
