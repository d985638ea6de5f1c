"""The study of a gene panel, as `evoray select` makes it."""
