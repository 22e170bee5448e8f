"""Protocols and metrics that measure the methods."""
