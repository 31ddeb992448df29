"""The final steps of every pipeline: alignment, subwords, the index, parts and publication."""
