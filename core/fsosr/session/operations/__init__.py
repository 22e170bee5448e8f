"""All that a user can do, as typed operations. The window imports these modules, so they stay light."""
