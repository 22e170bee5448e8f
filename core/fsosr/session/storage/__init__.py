"""The session file, and its mirror in memory."""
