"""One file from its folder to its painting, exactly once. The batch and the daemon share it."""
