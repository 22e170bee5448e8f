"""Networks as torch modules, each from pictures to features of the same form."""
