"""The parallel XGBoost ensemble."""
