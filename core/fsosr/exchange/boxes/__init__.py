"""Reading other programs' files of boxes, and placing the boxes on a session's images."""
