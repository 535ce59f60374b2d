"""The shipped triples, installed as `sabart_chat_kb`. See NOTICE.md for their terms."""
