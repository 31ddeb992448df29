"""Comparison of two models: their vocabularies, their neighbourhoods, and changes of meaning."""
