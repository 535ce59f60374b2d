"""The screen that browses, searches and manages logged sessions."""
