"""A page that follows the runs under a folder, and the server behind it."""
