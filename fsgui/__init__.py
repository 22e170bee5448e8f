"""The command line and the window. Recognition lives in `fsosr`."""
