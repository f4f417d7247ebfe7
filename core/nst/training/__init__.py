"""The training loop, and the data and optimiser that trainers share."""
