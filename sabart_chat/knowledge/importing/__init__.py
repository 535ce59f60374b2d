"""Makes a knowledge base from a file: one reader for each format, and the importer that they feed."""
