"""Choosing features and gene panels."""
