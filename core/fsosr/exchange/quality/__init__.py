"""A quality report out: one HTML page, or JSON."""
