"""How well panels and classifiers predict unseen samples."""
