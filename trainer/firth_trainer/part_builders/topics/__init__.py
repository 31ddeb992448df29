"""The `topics` part: LDA on the passages of a corpus."""
