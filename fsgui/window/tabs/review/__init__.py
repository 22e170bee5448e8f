"""The Review tab: which images are listed, and the grid that shows them."""
