"""Any picture as a style at once: a network writes a transform network (Shen et al.)."""
