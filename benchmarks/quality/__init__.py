"""How good the answers are. No figure here depends on the wall clock, so these run side by side."""
