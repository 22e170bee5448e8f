"""The networks that `fsgui train` trains, from pixels to the same features that a backbone gives."""
