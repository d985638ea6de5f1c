"""From text to cells, and from cells to samples by genes."""
