"""Figures 3 and 4 and Table 5: each is computed as a plain value, then drawn in the terminal or as an image."""
