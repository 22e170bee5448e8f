"""The process that owns the session while a window is open, and the way to talk to it. No Qt here."""
