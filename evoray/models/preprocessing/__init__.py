"""Transformers from raw values to model input."""
