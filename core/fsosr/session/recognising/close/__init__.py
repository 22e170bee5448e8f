"""The close look in a session: whether to take it, its finder, and keeping its crops current."""
