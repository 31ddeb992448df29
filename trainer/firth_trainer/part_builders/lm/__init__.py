"""Building language models."""
