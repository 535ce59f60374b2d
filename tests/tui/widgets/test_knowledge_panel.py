"""The panel shows what the model computed, and no more."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len
from textual.screen import Screen

from sabart_chat.core.reply import Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.tui.widgets.bars import bar
from sabart_chat.tui.widgets.knowledge_panel import KnowledgePanel
from sabart_chat.tui.widgets.knowledge_rows import KnowledgeRows

TRIPLES = tuple(WeightedTriple("tea", "RelatedTo", f"thing{n}", n / 496) for n in range(32))
TEA = Reply(
    variant="sabart-plus",
    system="sabart-plus",
    text="thing1",
    subgraphs=(
        WeightedSubgraph("cup", 0.25, (WeightedTriple("cup", "IsA", "[b]mug", 1.0),)),
        WeightedSubgraph("tea", 0.75, TRIPLES),
    ),
    focus=TRIPLES[2].triple,
    used=("thing1",),
    no_triple_chance=0.09,
)


class Shown(Screen):
    def __init__(self, reply):
        super().__init__()
        self.reply = reply

    def compose(self):
        yield KnowledgePanel(self.reply)


async def test_weights_come_heaviest_first_and_marked_triples_escape_the_fold(drive):
    async with drive(Shown(TEA), size=(60, 24)) as user:
        text = re.sub(r" [█▏▎▍▌▋▊▉]+", "", user.read("KnowledgePanel"))
        assert text.startswith("chance that no triple applies 9% ▼ tea 75% tea related to thing31 6%")
        assert "★ tea related to thing2 0% tea related to thing1 ✓ 0% … 22 more ▼ cup 25%" in text
        assert "cup is a [b]mug 100%" in text


async def test_the_tail_and_a_subgraph_fold_by_mouse_and_key(drive):
    async with drive(Shown(TEA), size=(60, 50)) as user:
        await user.click("22 more")
        assert user.text.count("tea related to") == 32
        await user.click("fewer")
        assert user.text.count("tea related to") == 10
        await user.press("home", "enter")
        assert "▶ tea" in user.text
        assert "tea related to" not in user.text


async def test_when_no_triple_applies_it_says_so_first_and_dims_the_bars(drive):
    async with drive(Shown(TEA)) as user:
        assert user.style_of("█").color == user.style_of("▼ tea").color
    async with drive(Shown(replace(TEA, focus=None, no_triple_chance=0.9))) as user:
        assert user.read("KnowledgePanel").startswith("The model thinks that no triple applies.")
        assert user.style_of("█").color != user.style_of("▼ tea").color


@pytest.mark.parametrize(
    ("variant", "sentence", "has_weights"),
    [
        ("sabart", "weights within a subgraph do not depend on the message", True),
        ("no-st-agg", "weights within a subgraph do not depend on the message", True),
        ("no-dy-agg", "plain mean of these triples. It has no attention.", False),
        ("no-kg", "reads no knowledge graph", False),
    ],
)
async def test_each_variant_shows_only_what_it_computes(drive, bare_engine, variant, sentence, has_weights):
    async with drive(Shown(bare_engine.reply("I drink too much coffee.", variant))) as user:
        text = user.read("KnowledgePanel")
        assert sentence in text
        assert ("%" in text) == has_weights
        assert "chance" not in text
        assert "★" not in user.text


@given(
    st.text(st.sampled_from("ab 危[/\x1b"), min_size=1, max_size=80), st.floats(0, 1), st.integers(24, 120)
)
def test_no_row_is_wider_than_the_panel(name, weight, width):
    reply = replace(
        TEA, subgraphs=(WeightedSubgraph(name, weight, (WeightedTriple(name, "IsA", name, weight),)),)
    )
    rows = KnowledgeRows(reply, width).fitted(20, ())
    assert max(cell_len(line) for _, row in rows for line in row.plain.split("\n")) == width


def test_a_bar_is_drawn_in_eighths_of_a_cell():
    assert [bar(share, 4) for share in (0, 0.25, 0.625, 1)] == ["▏   ", "█   ", "██▌ ", "████"]
