"""Hyperparameter search for scikit-learn estimators."""
