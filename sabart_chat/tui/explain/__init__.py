"""Did the knowledge matter? Only `screen` imports Textual, so that the command line prints the views too."""
