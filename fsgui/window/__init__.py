"""The window: it draws the engine's state and sends it the user's actions."""
