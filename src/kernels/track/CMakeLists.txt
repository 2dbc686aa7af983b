# The tracker.
