"""Training as the papers do it, and adaptive retraining."""
