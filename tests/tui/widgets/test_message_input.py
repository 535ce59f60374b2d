from textual import events
from textual.screen import Screen

from sabart_chat.core.request import MAX_TURN_CHARACTERS
from sabart_chat.tui.widgets.message_input import MessageInput


class Typing(Screen):
    def __init__(self, earlier=()):
        super().__init__()
        self.earlier, self.sent = earlier, []

    def compose(self):
        self.input = MessageInput(sent=self.earlier)
        yield self.input

    def on_message_input_submitted(self, event):
        self.sent.append(event.text)


async def test_a_paste_is_one_unsent_message_whatever_its_line_endings(drive):
    async with drive(screen := Typing()) as user:
        await user.type("one\rtwo\r\nthree\nfour")
        await user.settle()
        assert (screen.input.text, screen.sent) == ("one\ntwo\nthree\nfour", [])
        await user.press("enter")
        assert screen.sent == ["one\ntwo\nthree\nfour"]


async def test_both_new_line_keys_and_keys_that_arrive_at_once_keep_their_order(drive):
    async with drive(screen := Typing()) as user:
        for key in ["a", "ctrl+j", "b", "shift+enter", "c", "enter", "d", "enter", "e"]:
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.settle()
        assert (screen.sent, screen.input.text) == (["a\nb\nc", "d"], "e")


async def test_a_blank_message_is_not_sent_and_a_huge_paste_is_refused(drive):
    async with drive(screen := Typing()) as user:
        await user.press("space", "enter", "a")
        await user.type("x" * MAX_TURN_CHARACTERS)
        await user.settle()
        assert (screen.sent, screen.input.text) == ([], " a")
        assert "20,000 characters" in user.notifications[0]


async def test_recall_walks_through_what_was_sent_and_returns_to_the_draft(drive):
    async with drive(screen := Typing(["old"])) as user:
        await user.say("two\nlines")
        await user.type("draft")
        seen = []
        for key in ["up", "up", "up", "up", "down", "down"]:
            await user.press(key)
            seen.append(screen.input.text)
        assert seen == ["two\nlines", "two\nlines", "old", "old", "two\nlines", "draft"]


async def test_every_function_key_reaches_the_screen(drive):
    keys, reached = [f"f{number}" for number in range(2, 13)], []

    class Keyed(Typing):
        BINDINGS = tuple((key, f"note('{key}')") for key in keys)

        def action_note(self, key):
            reached.append(key)

    async with drive(Keyed()) as user:
        await user.press(*keys)
    assert reached == keys
