"""The left panel: the views and the classes."""
