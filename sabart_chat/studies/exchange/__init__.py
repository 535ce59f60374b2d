"""Votes and items in the formats of spreadsheets and of other evaluation tools."""
