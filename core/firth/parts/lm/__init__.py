"""Language models: next-word probabilities."""
