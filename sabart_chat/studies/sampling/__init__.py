"""From prompts and systems to a frozen study. Replies come from a function that the caller gives."""
