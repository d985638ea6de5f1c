"""The plots and the pages of models that were scored on unseen samples."""
