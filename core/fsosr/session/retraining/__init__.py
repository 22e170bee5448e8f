"""Retraining in a session: what each job is given, and what becomes of its result."""
