"""From features and examples to class scores and an unknown score."""
