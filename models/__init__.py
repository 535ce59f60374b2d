"""The shipped checkpoint, installed as `sabart_chat_models`. See README.md for its card."""
