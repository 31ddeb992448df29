"""Synonyms and antonyms: refining vectors by them, and proposing them to a search engine."""
