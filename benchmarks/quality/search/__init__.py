"""What searchers find, beside their peers."""
