"""The daemon: one process decides what to do, and others do it."""
