"""The commands: nst, nst-batch and nst-watch."""
