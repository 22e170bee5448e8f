"""Adaptive retraining: train, mine hard negatives, train with them, validate."""
