import json
import re
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.roster import seat, withdraw
from sabart_chat.studies.web.server import VotingServer, voting_app
from tests.studies.building import NAME, make_study, tea_side

TIE = {"item": 1, "choices": {"appropriateness": "tie"}}


@pytest.fixture
def study():
    return make_study(3)


@pytest.fixture
def client(study):
    return voting_app(study).test_client()


def test_only_a_seated_annotators_link_opens_anything(study, client):
    token = seat(study, "ada").token
    page = client.get(f"/vote/{token}")
    assert (page.status_code, page.headers["Referrer-Policy"]) == (200, "no-referrer")
    assert seat(study, "bo").token not in client.get(f"/vote/{token}").text
    for path in ("/", "/vote/", "/vote/ada", f"/vote/{token[:-1]}", "/static/page.html"):
        assert client.get(path).status_code == 404
    withdraw(study, "ada")
    assert client.get(f"/vote/{token}").status_code == 404
    assert client.post(f"/vote/{token}/answer", json=TIE).status_code == 404


def test_no_vote_is_taken_before_consent(study, client):
    response = client.post(f"/vote/{seat(study, 'ada').token}/answer", json=TIE)
    assert (response.status_code, response.text, study.votes()) == (
        400,
        "Please agree to take part first.",
        [],
    )


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b'{"item": 0}',
        b'{"item": 99999999999999999999999}',
        b'{"item": 1, "choices": {"colour": "a"}}',
        b'{"item": 1, "choices": {"appropriateness": "c"}}',
        b'{"item": 1, "choices": {"appropriateness": "a"}, "seconds": -1}',
        b'{"item": 1, "choices": {"appropriateness": "a"}, "reason": "%s"}' % (b"x" * 2001),
    ],
    ids=range(8),
)
def test_a_malformed_answer_is_refused(study, client, body):
    link = f"/vote/{seat(study, 'ada').token}"
    client.post(f"{link}/consent")
    assert (client.post(f"{link}/answer", data=body).status_code, study.votes()) == (400, [])


def test_a_failing_store_does_not_tell_the_annotator_the_studys_name(study, client):
    link = f"/vote/{seat(study, 'ada').token}"
    study.database.query("PRAGMA query_only = ON")
    response = client.post(f"{link}/consent")
    assert response.status_code == 503
    assert NAME not in response.text


def test_a_port_in_use_is_one_line(study):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SabartError, match="Cannot listen"):
        VotingServer(study, port=taken.getsockname()[1])


def test_twenty_annotators_vote_at_once(serve):
    study = make_study(60, annotators=20)
    _, links = serve(20)
    assert all(link.startswith("http://127.0.0.1:") for link in links)
    fetch = build_opener(ProxyHandler({})).open

    def annotate(link):
        data = json.loads(re.search(r'application/json">(.*)</script>', fetch(link).read().decode())[1])
        fetch(f"{link}/consent", b"{}").close()
        for card in data["cards"]:
            choices = {c["name"]: tea_side(card["reply_a"]) for c in data["rules"]["criteria"]}
            fetch(f"{link}/answer", json.dumps({"item": card["item"], "choices": choices}).encode()).close()

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(annotate, links))
    votes = study.votes()
    assert {vote.choice for vote in votes} == {"a"}
    assert list(Counter(vote.item for vote in votes).values()) == [6] * 60
    assert list(Counter(vote.annotator for vote in votes).values()) == [18] * 20
