"""Files that the window loads at run time."""
