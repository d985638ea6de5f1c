"""What searchers share: operators, covariance, models and descents."""
