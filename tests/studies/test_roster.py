import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.studies.ballot import Ballot
from sabart_chat.studies.live import record_live
from sabart_chat.studies.merge import merge
from sabart_chat.studies.overview import standings, summary
from sabart_chat.studies.roster import seat, seat_guests, withdraw
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Vote
from tests.studies.building import both, join, make_study, prefer_tea, stored_bytes

SHOWN = tuple(Reply(variant=name, system=name, text=f"by {name}") for name in ("sabart", "no-kg"))


def test_a_name_finds_its_queue_again_and_guests_fill_the_rest():
    study = make_study()
    ada = seat(study, "Ada")
    assert seat(study, " ADA ") == seat(study, ada.pseudonym) == ada
    assert [(one.name, one.seat) for one in seat_guests(study)] == [
        ("Ada", 0),
        ("guest-1", 1),
        ("guest-2", 2),
    ]
    with pytest.raises(SabartError, match="Every queue"):
        seat(study, "bo")


def test_withdrawal_erases_the_person_from_the_file_and_an_old_table_cannot_undo_it():
    study = make_study(2, annotators=2, votes_per_item=2)
    prefer_tea(join(study, "bo"))
    join(study, "Wilhelmina").record(both(1, "a", reason="my private remark"))
    record_live(study, "Wilhelmina", "1", ["my private post"], SHOWN, {"fun": "a"})
    secrets = (b"Wilhelmina", b"my private remark", b"my private post")
    assert all(secret in stored_bytes(study) for secret in secrets)

    assert withdraw(study, "wilhelmina") == 3
    assert not any(secret in stored_bytes(study) for secret in secrets)
    merged = merge(study, [], [Vote(study.items()[0].key, "Wilhelmina", "appropriateness", "a")])
    assert (merged.added, merged.withdrawn, len(study.votes())) == (0, 1, 4)
    assert Ballot(study, seat(study, "cy")).answers() == {}


def test_who_fails_the_screening_is_excluded_and_can_be_replaced():
    study = make_study(2, annotators=1, votes_per_item=1, screening=2, screening_misses=1)
    careless = join(study, "careless")
    first, second = (card.item for card in careless.cards() if "shelf" not in card.reply_a)
    careless.record(both(first, "tie"))
    assert not study.annotators()[0].excluded
    careless.record(both(second, "both-bad"))
    assert study.annotators()[0].excluded

    careful, good = join(study, "careful"), {item.reply_a for item in study.items()}
    for card in careful.cards():
        careful.record(both(card.item, "a" if card.reply_a in good else "b"))
    assert [one.status for one in standings(study)] == ["excluded", "finished"]
    assert (summary(study).status, summary(study).votes) == ("finished", 8)
    with pytest.raises(SabartError, match="has ended"):
        careless.record(both(1, "a"))


def test_a_live_vote_is_stored_in_the_systems_terms_whatever_the_sides():
    study = Study.open_or_create("live")
    record_live(study, "me", "7", ["hi"], SHOWN, {"fun": "a"}, 4.0)
    record_live(study, "me", "7", ["hi"], SHOWN[::-1], {"fun": "b"}, 4.0)
    assert {(i.kind, i.system_b, i.reply_b) for i in study.items()} == {("live", "sabart", "by sabart")}
    assert [(vote.choice, vote.first) for vote in study.votes()] == [("b", "b"), ("b", "a")]
    with pytest.raises(SabartError, match="no queue"):
        seat(study, "me")


def test_votes_count_only_once_their_required_reason_is_given():
    study = make_study(1, annotators=1, votes_per_item=1, reason_required=True)
    ballot = join(study, "ada")
    ballot.record(both(1, "a"))
    assert (summary(study).status, study.counted_votes()) == ("open", [])
    ballot.record(both(1, "a", reason="warmer"))
    assert (summary(study).status, len(study.counted_votes())) == ("finished", 2)


def test_blind_chats_do_not_finish_a_queue():
    study = make_study(1, annotators=1, votes_per_item=1)
    join(study, "ada")
    record_live(study, "ada", "1", ["hi"], SHOWN, {"appropriateness": "a", "informativeness": "a"})
    assert (summary(study).status, summary(study).votes) == ("open", 0)


def test_a_name_is_one_short_line_however_it_is_typed():
    study = make_study()
    assert seat(study, "Ada\tB\n\udcff") == seat(study, "Ａda  b ?")
    for name in (" ", "x" * 201):
        with pytest.raises(SabartError, match="The annotator is"):
            seat(study, name)
