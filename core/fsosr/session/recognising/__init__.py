"""From a session's images and labels to verdicts: features, the fitted model, and keeping both current."""
