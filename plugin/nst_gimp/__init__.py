"""The GIMP 3 filter. It runs in GIMP's own Python, with the standard library and gi only."""
