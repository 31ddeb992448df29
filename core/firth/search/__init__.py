"""Word resolution, text embeddings and neighbour search. This layer applies the blocklist."""
