"""A painter's manner, learned from a whole collection (Chen et al., Gated-GAN)."""
