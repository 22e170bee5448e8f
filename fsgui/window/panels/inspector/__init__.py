"""The right panel: the current image with the reasons for its label, or the chosen class."""
