"""One trained network for each style (Johnson, Alahi and Fei-Fei)."""
