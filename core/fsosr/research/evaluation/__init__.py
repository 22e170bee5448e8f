"""The protocols of `fsgui evaluate`: episodes, folders and fixed splits."""
