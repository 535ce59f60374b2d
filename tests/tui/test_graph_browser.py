import pytest

from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.tui.graph_browser.facts import PAGE
from sabart_chat.tui.graph_browser.screen import GraphBrowser


@pytest.fixture
def kb():
    return KnowledgeBase.open()


async def test_search_follow_and_go_back(drive, snapshot, kb):
    async with drive(GraphBrowser(kb), size=(80, 24)) as user:
        await user.type("Dogs")
        await user.settle()
        await user.press("enter")
        snapshot(user, "graph_browser")
        await user.press("enter")
        assert "bark · " in user.text
        await user.press("left")
        assert "dog · " in user.text
        await user.press("slash")
        await user.type("choclate")
        await user.settle()
        assert "Near matches" in user.text
        await user.press("down")
        assert "chocolate · " in user.text
        await user.click("hot chocolate")
        assert "hot chocolate · " in user.text


async def test_add_remove_and_undo(drive, kb):
    own, bark = Triple("dog", "IsA", "[b]friend[/"), Triple("dog", "CapableOf", "bark")
    async with drive(GraphBrowser(kb, "dog")) as user:
        await user.press("a")
        await user.say("is a")
        assert "'dog is a' has no tail" in user.text
        await user.press("space")
        await user.say("[b]friend[/")
        await user.until(lambda: "dog is a [b]friend[/ yours" in user.read("FactList"))
        assert kb.subgraph("dog").triples[:2] == (own, bark)
        await user.press("d", "d")
        assert kb.edits() == ((), (bark,))
        assert "capable of bark" not in user.read("FactList")
        await user.press("u", "u")
        assert kb.edits() == ((own,), ())


async def test_a_new_concept_can_be_given_its_first_fact(drive, snapshot, kb):
    async with drive(GraphBrowser(kb), size=(80, 24)) as user:
        await user.say("zorblax")
        await user.press("a")
        snapshot(user, "graph_add_fact")
        await user.say("used for flight")
        await user.until(lambda: "zorblax · 1 fact" in user.text)


async def test_a_long_list_grows_as_the_cursor_moves(drive, kb):
    async with drive(GraphBrowser(kb, "person")) as user:
        facts = user.screen.query_one("FactList")
        assert facts.option_count == PAGE
        await user.press("end")
        assert facts.option_count > PAGE
        assert facts.fact == kb.facts("person")[PAGE - 1]
