"""The one door for replies: a conversation, a system and steering go in, a `Reply` comes out."""
