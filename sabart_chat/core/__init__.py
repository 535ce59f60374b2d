"""Plain values and file formats that every other layer shares."""
