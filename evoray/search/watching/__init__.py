"""How a run stands, for whoever watches it from another process."""
