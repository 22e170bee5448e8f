"""Bringing files into a session, and following them as they change."""
