"""Training and measuring the methods as their papers do. A session needs nothing from here."""
