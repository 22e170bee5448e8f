"""Working with a colleague: a few images go out as a session of their own, and its labels come back."""
