"""Small studies whose replies tell a test, but name no system, who wrote them."""

from sabart_chat.studies.ballot import Answer, Ballot
from sabart_chat.studies.design import Plan, StudySystem
from sabart_chat.studies.roster import seat
from sabart_chat.studies.sampling.contestants import Frozen
from sabart_chat.studies.sampling.draft import Draft, pair_up
from sabart_chat.studies.sampling.draw import Sample
from sabart_chat.studies.sampling.prompts import Prompt, Prompts
from sabart_chat.studies.sampling.screening import screening_items
from sabart_chat.studies.wording import worded

NAME = "zorblax-vs-quuxly"
SYSTEMS = ("zorblax", "quuxly")
HOSTILE = "</script><img src=x onerror=alert(1)> [bold]b[/] \x1b[2J {{ 7*7 }} =1+1"


def numbered_prompts(count):
    turns = ("We are redoing the kitchen.", "That is a big job!")
    return Prompts(
        "a test", [Prompt(str(n), (*turns, f"Which drink goes on shelf {n}?")) for n in range(count)]
    )


def frozen(name, replies):
    return Frozen(StudySystem(name, "file"), list(replies))


def draft_of(prompts, contestants, allow_fewer=False, **settings):
    plan = Plan(**settings)
    sample = Sample(prompts, pair_up(contestants, plan), plan)
    sample.draw(allow_fewer=allow_fewer)
    return Draft.of(sample, worded(), screening_items(plan), allow_fewer=allow_fewer)


def make_study(items=4, *, name=NAME, prompts=None, tail="", **settings):
    """The first system always offers tea, and the second coffee."""
    contestants = [
        frozen(system, (f"Put the {drink} on shelf {n}.{tail}" for n in range(items)))
        for system, drink in zip(SYSTEMS, ("tea", "coffee"), strict=True)
    ]
    return draft_of(prompts or numbered_prompts(items), contestants, items=items, **settings).commit(name)


def join(study, name):
    ballot = Ballot(study, seat(study, name))
    ballot.consent()
    return ballot


def tea_side(reply_a):
    return "a" if "tea" in reply_a else "b"


def both(position, choice, **rest):
    return Answer(position, {"appropriateness": choice, "informativeness": choice}, **rest)


def prefer_tea(ballot):
    for card in ballot.cards():
        ballot.record(both(card.item, tea_side(card.reply_a)))


def stored_bytes(study):
    return b"".join(path.read_bytes() for path in study.database.path.parent.iterdir())
