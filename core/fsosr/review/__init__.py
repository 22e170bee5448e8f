"""What to show the user next, and how far to trust the results."""
