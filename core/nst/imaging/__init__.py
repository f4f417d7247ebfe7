"""Pictures: files, colour, resampling and tiles."""
