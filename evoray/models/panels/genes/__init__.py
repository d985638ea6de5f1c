"""Choosing a panel's genes, in a Gaussian model of the genes given the outcome."""
