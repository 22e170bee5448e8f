"""The tabs, one to a folder. None imports another."""
