"""Measuring a recogniser on labels that it has not seen."""
