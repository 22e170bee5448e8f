"""Training an encoder and a method as published, for `fsgui train`."""
