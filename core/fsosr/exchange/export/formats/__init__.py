"""One file per export format. Each has a line in `fsosr.exchange.registry`."""
