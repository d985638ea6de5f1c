"""The plots and the page of a search."""
