"""The post and reply that head a screen about one reply."""

from textual.content import Content

from sabart_chat.core.reply import Reply
from sabart_chat.tui.widgets.text import plain, post_text, reply_text


def exchange_text(post: str, reply: Reply) -> Content:
    speaker = plain("\napp  ", "$warning") if reply.guarded else plain("\nbot  ", "$muted")
    return Content.assemble(plain("you  ", "$muted"), post_text(post, reply), speaker, reply_text(reply))
