"""Optimising the pixels themselves (Gatys, Ecker and Bethge)."""
