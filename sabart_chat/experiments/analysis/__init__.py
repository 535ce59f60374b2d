"""Figures 3 and 4 and Table 5: each is a plain value, drawn in the terminal and as an image."""
