"""The loop: budget, cache, objective, outcomes, history and result."""
