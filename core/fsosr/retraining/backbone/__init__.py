"""Tuning the backbone on a session's labels, and testing whether that helps."""
