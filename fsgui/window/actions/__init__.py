"""What the user can do, from a menu, a key, a button or a drop alike."""
