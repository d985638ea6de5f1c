"""How long things take. These need the machine to themselves."""
