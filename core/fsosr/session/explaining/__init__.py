"""What a session can show of its reasons. The window imports `values`, so this file imports nothing."""
