"""Skip-gram and CBOW: weights, the SGD schedule, and updates of published models."""
