"""What stands beside or over the tabs. None imports another."""
