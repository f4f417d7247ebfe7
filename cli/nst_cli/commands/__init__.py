"""Command lines. They import the numerical libraries only once they run, so help is instant."""
