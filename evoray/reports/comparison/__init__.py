"""The plots and the page of a comparison of searchers."""
