"""What the window knows of the open session, and its line to the engine. No widgets here."""
