import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.packets import export_packet, import_votes, is_votes_file
from sabart_chat.studies.roster import withdraw
from tests.studies.building import SYSTEMS, make_study, tea_side


@pytest.fixture
def study():
    return make_study(4, screening=1)


@pytest.fixture
def sent(study, tmp_path):
    """The votes file of a script that prefers tea."""
    export_packet(study, "script", tmp_path / "packet.json")
    packet = json.loads((tmp_path / "packet.json").read_text(encoding="utf-8"))
    answers = [
        {"item": item["item"], "choices": {"appropriateness": tea_side(item["reply_a"])}}
        for item in packet["items"]
        if "shelf" in item["reply_a"]
    ]
    return {**packet["votes_file"], "answers": answers}


@pytest.fixture
def send(study, tmp_path):
    def import_(votes_file):
        (tmp_path / "votes.json").write_text(json.dumps(votes_file), encoding="utf-8-sig")
        return import_votes(study, tmp_path / "votes.json")

    return import_


@pytest.mark.parametrize("name", ["packet.html", "packet.json"])
def test_a_packet_names_no_system_and_is_not_taken_for_votes(study, tmp_path, name):
    export_packet(study, "ada", packet := tmp_path / name)
    text = packet.read_text(encoding="utf-8")
    secrets = (*SYSTEMS, "sabart", "screening", *(item.key for item in study.items()))
    assert not [secret for secret in secrets if secret in text]
    assert is_votes_file(packet)
    with pytest.raises(SabartError, match="is a packet"):
        import_votes(study, packet)


def test_a_scripts_votes_are_a_models_and_a_changed_one_is_a_conflict(study, sent, send):
    assert send(sent).added == 4
    sent["answers"][0]["choices"]["appropriateness"] = "tie"
    again = send(sent)
    assert (again.added, again.known, len(again.conflicts)) == (0, 3, 1)
    assert [vote.choice for vote in study.votes()] == ["a"] * 4
    assert sorted(vote.first for vote in study.votes()) == ["a", "a", "b", "b"]
    assert study.annotators()[0].judge == "model"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"votes_format": 2, "answers": "of a new kind"}, "newer sabart-chat"),
        ({"token": "../../elsewhere"}, "another study"),
        ({"judge": "person"}, "consented"),
        ({"answers": [{"item": 1, "choices": {"appropriateness": "a"}}, {"item": 6}]}, "no item 6"),
        ({"answers": [{"item": 1, "appropriateness": "a"}]}, "unknown field `appropriateness`"),
    ],
)
def test_a_bad_votes_file_adds_nothing(study, sent, send, change, cause):
    with pytest.raises(SabartError, match=cause):
        send({**sent, **change})
    assert study.votes() == []


def test_a_withdrawn_annotators_file_is_refused(study, sent, send):
    withdraw(study, "script")
    with pytest.raises(SabartError, match="withdrew"):
        send(sent)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    field=st.sampled_from(["item", "choices", "reason", "seconds"]),
    value=st.recursive(
        st.none() | st.integers() | st.floats() | st.text(st.characters()),
        lambda inner: st.lists(inner) | st.dictionaries(st.just("appropriateness"), inner),
        max_leaves=3,
    ),
)
def test_any_answer_is_stored_or_refused_in_one_line(study, sent, send, field, value):
    try:
        send({**sent, "answers": [{**sent["answers"][0], field: value}]})
    except SabartError as error:
        assert "\n" not in str(error)
    assert all(vote.choice in ("a", "b") and 0 <= (vote.seconds or 0) <= 300 for vote in study.votes())
