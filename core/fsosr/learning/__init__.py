"""What all learnt methods share: the training loop, episodes, and common layers and losses."""
