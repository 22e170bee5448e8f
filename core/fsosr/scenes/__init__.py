"""Which files belong together: the frames of one camera, and of one event."""
