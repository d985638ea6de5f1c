"""The plots and the page of a clustering."""
