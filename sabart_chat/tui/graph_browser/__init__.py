"""The screen that searches, browses and edits a knowledge base."""
