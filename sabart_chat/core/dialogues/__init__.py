"""Reads dialogue files. Each format is a module, and `reader.FORMATS` lists them."""
