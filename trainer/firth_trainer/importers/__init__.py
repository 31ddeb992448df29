"""Models from vectors that other tools made."""
