"""The close look: finding a small subject, cropping it, and telling it from the background."""
