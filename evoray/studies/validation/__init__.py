"""Classifiers on unseen samples: folds, test sets and new cohorts."""
