"""The two ways in which a call ends early on purpose."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the next step."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the call that it was given to."""
