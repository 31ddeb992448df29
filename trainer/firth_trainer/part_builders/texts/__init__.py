"""The builder of the table of text embeddings."""
