"""Events: how a camera's frames are grouped into them."""

from fsosr.errors import UserError
from fsosr.scenes.events import LONGEST_GAP
from fsosr.session.operations.operation import Operations, operation


class Events(Operations):
    @operation(writes=True)
    def set_gap(self, seconds: float) -> None:
        """Set the longest pause within an event. With 0, every frame is an event of its own."""
        if not 0 <= seconds <= LONGEST_GAP:
            raise UserError(f"The gap between events is from 0 to {LONGEST_GAP:,} seconds, not {seconds}.")
        if seconds != self._project.contents.event_gap:
            self._project.decisions.change(
                "set the gap between events", settings={"event_gap": float(seconds)}
            )
