"""What the screen shows of recorded replies, and of awkward text."""

import pytest
from msgspec.structs import replace
from rich.cells import cell_len
from textual import events

from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History

TRIPLE_COUNT = r"[\d,]+ triples"


@pytest.mark.parametrize("size", [(80, 24), (160, 48), (200, 60)])
async def test_a_conversation(chat, recorded, snapshot, size):
    async with chat(recorded, size=size) as user:
        snapshot(user, f"chat_{size[0]}x{size[1]}", TRIPLE_COUNT)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("steering", ["tab"]),
        ("empty", ["ctrl+n"]),
        ("help", ["f1"]),
        ("variants", ["f5"]),
        ("settings", ["ctrl+s"]),
        ("commands", ["ctrl+p"]),
        ("pin", ["tab", "P"]),
        ("note", ["tab", "n"]),
    ],
)
async def test_each_view_at_the_smallest_size(chat, recorded, snapshot, name, keys):
    async with chat(recorded, size=(80, 24), theme="light") as user:
        await user.press(*keys)
        await user.until(lambda: name != "commands" or "Quit" in user.text)  # they are listed late
        snapshot(user, f"chat_{name}", TRIPLE_COUNT)


@pytest.mark.parametrize("theme", ["dark", "light"])
async def test_a_mention_its_subgraph_and_its_words_share_a_colour(chat, recorded, theme):
    async with chat(Conversation(recorded.turns[-1:]), theme=theme) as user:
        exam, sleep = user.style_of("exam tomorrow").color, user.style_of("sleep.").color
        assert exam == user.style_of("▼ exam").color == user.style_of("studying").color
        assert sleep == user.style_of("▼ sleep").color
        assert len({exam, sleep, user.style_of("I have").color}) == 3


async def test_without_colour_mentions_and_the_cursor_still_stand_out(chat, recorded, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with chat(recorded) as user:
        await user.press("tab")
        inks = {
            segment.style.color.get_truecolor()
            for strip in user.strips
            for segment in strip
            if segment.style.color
        }
        assert all(red == green == blue for red, green, blue in inks)
        assert user.style_of("exam tomorrow").bold
        assert not user.style_of("I have").bold
        assert user.style_of("★ exam depends on study").underline
        assert "┏━ Knowledge" in user.text


async def test_an_earlier_reply_shows_its_own_knowledge_by_key_or_click(chat, recorded):
    async with chat(recorded) as user:
        assert "▼ exam" in user.text
        await user.press("ctrl+up")
        assert "▼ beach" in user.text
        assert "▼ exam" not in user.text
        await user.click("you  hi")
        assert "No known concept in this message" in user.read("SteeringPanel")


async def test_turns_that_the_model_no_longer_reads_are_dimmed(chat, recorded):
    async with chat(recorded) as user:
        ordinary = user.style_of("I have").color
        assert user.style_of("hi  ").color != ordinary == user.style_of(recorded.turns[0].reply.text).color
        assert "dimmed: no longer read" in user.text
        await user.press("ctrl+up")
        assert user.style_of("hi  ").color == ordinary


async def test_a_message_of_over_1024_tokens_says_which_part_was_read(chat):
    post = " ".join(f"item{number}" for number in range(900))
    async with chat() as user:
        await user.say(post)
        start = History().open().turns[0].reply.reading.post_start
        assert f"the model read only the end, from “{post[start:].split()[0]} " in user.read("Transcript")
        assert user.style_of("item850").italic
        assert not user.style_of("item899").italic


@pytest.mark.parametrize(
    "text", ["[/", "[/INST] [b]x[/b] [@click=app.quit]y", "危险 " * 30 + "⚠️ end", "a\tb"]
)
async def test_awkward_text_is_shown_literally_inside_the_borders(chat, recorded, text):
    turn = recorded.turns[0]
    answer = replace(turn.answer, reply=replace(turn.reply, text=text), note=text)
    async with chat(Conversation([replace(turn, answers=(answer,))]), size=(80, 40)) as user:
        await user.say(text)
        shown = "".join(user.read("Transcript").split())
        assert shown.count("".join(text.split())) >= 3
        for line in user.lines[2:-5]:
            assert cell_len(line) == 80
            assert cell_len(line[: line.index("││")]) == 39


async def test_escape_sequences_never_reach_the_terminal(chat, recorded):
    attack = "\x1b]0;title\x07\x1b[2J\x9b1m"
    turn = recorded.turns[0]
    answer = replace(turn.answer, reply=replace(turn.reply, text=attack, system=attack), note=attack)
    async with chat(Conversation([replace(turn, post=attack, answers=(answer,))], unanswered=attack)) as user:
        assert user.text.count("]0;title") == 5
        assert not {"\x1b", "\x07", "\x9b"} & set(user.text)


async def test_a_long_session_scrolls_and_selects_from_end_to_end(chat, recorded):
    turns = [replace(recorded.turns[0], post=f"post {number}.") for number in range(500)]
    async with chat(Conversation(turns), size=(80, 24)) as user:
        end = user.read("Transcript")
        assert "post 499." in end
        await user.press("pageup")
        assert "post 499." not in user.text
        assert "later" in user.text
        await user.press("pagedown")
        assert user.read("Transcript") == end
        await user.press("shift+tab", "home")
        top = user.read("Transcript")
        assert top.startswith("you post 0. ▎bot")
        await user.pilot._post_mouse_events([events.MouseScrollUp], "Transcript")
        assert user.read("Transcript") == top
        await user.press(*["down"] * 6)
        assert "post 6. ▎bot" in user.read("Transcript")
        await user.press("end")
        assert user.read("Transcript") == end
