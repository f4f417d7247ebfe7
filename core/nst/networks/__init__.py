"""Networks as data, and the runtimes that execute them."""
