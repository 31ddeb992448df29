"""The training methods, their settings and their registry."""
