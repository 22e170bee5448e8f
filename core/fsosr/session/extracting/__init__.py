"""Making the features that a session's items still lack. `recognising/needs.py` says which those are."""
