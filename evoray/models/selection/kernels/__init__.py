"""Cross-validation of a batch of subsets, compiled."""
