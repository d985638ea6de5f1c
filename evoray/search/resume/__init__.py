"""A search in its run folder: recording, replay, and the check that its objective is unchanged."""
