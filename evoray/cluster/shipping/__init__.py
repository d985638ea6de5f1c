"""Getting the user's code, data and packages to where the work runs."""
