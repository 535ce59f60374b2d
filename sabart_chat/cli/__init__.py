"""The command line. Commands parse, call one layer below and print; they import lazily."""
