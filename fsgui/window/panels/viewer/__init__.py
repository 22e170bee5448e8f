"""The large view of one image."""
