"""Features and classifiers for protein sequences."""
