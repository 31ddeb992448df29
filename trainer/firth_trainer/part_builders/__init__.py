"""Builders of a model's optional parts."""
