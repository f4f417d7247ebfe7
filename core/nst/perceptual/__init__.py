"""VGG features and the losses built on them."""
