"""The Textual screens. They draw values and compute nothing."""
