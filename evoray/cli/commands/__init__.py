"""One module a command: each defines `command`, a function or a Typer group."""
