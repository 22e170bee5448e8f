"""How good a session's labels are, in figures that can be quoted: spot checks and the quality report."""
