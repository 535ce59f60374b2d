"""The voting page in real Chromium, served and as a packet."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from sabart_chat.studies.packets import export_packet, import_votes
from sabart_chat.studies.sampling.prompts import Prompt, Prompts
from tests.studies.building import HOSTILE, SYSTEMS, make_study, tea_side

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=60_000)


def at(page, position):
    expect(page.locator("#place:visible")).to_contain_text(f"Item {position} of")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tea_key(page):
    return tea_side(page.inner_text("#reply-a"))


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")


def test_a_whole_queue_by_keyboard_with_skip_back_reason_and_resume(serve, visit):
    study = make_study(3)
    _, (link,) = serve()
    page = visit(link)
    press(page, "a")
    assert not page.is_visible("#card")
    photograph(page, "web_welcome")
    press(page, "Enter")
    at(page, 1)
    press(page, "x", "x")
    at(page, 2)
    press(page, "ArrowLeft")
    at(page, 1)
    press(page, tea_key(page), tea_key(page))
    at(page, 2)
    press(page, "s")
    at(page, 3)
    press(page, "r")
    expect(page.locator("#reason")).to_be_focused()
    page.keyboard.type("a better tone")
    press(page, "Enter")
    expect(page.locator("#place")).to_be_focused()
    press(page, tea_key(page))
    expect(page.locator("#status")).to_have_text("✓ Saved item 3")
    photograph(page, "web_item")

    page.reload()
    at(page, 3)
    assert page.input_value("#reason") == "a better tone"
    press(page, tea_key(page))
    expect(page.locator("#end")).to_contain_text("skipped: 1")
    press(page, "Enter")
    at(page, 2)
    press(page, tea_key(page), tea_key(page))
    expect(page.locator("#end")).to_contain_text("All done")

    votes = study.votes()
    assert [vote.choice for vote in votes] == ["a"] * 6
    assert sorted(vote.reason for vote in votes) == [""] * 4 + ["a better tone"] * 2
    assert all(vote.seconds > 0 for vote in votes)
    assert {urlsplit(request.url).netloc for request in page.requests} == {urlsplit(link).netloc}
    seen = page.content() + "".join(f"{request.url}{request.post_data}" for request in page.requests)
    assert not [secret for secret in (*SYSTEMS, "sabart", *(i.key for i in study.items())) if secret in seen]


def test_a_phone_votes_by_touch_and_a_required_reason_holds_the_item(serve, visit):
    study = make_study(2, forced_choice=True, reason_required=True)
    _, (link,) = serve()
    page = visit(link, color_scheme="dark", **PHONE)
    page.tap("#agree")
    at(page, 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("[data-choice=tie]").count() == 0
    for button in page.locator(f"[data-choice={tea_key(page)}]").all():
        assert min(button.bounding_box()["width"], button.bounding_box()["height"]) >= 44
        button.tap()
    expect(page.locator("#reason")).to_be_focused()
    photograph(page, "web_phone")
    page.keyboard.type("calmer\n")
    at(page, 2)
    assert [(vote.choice, vote.reason) for vote in study.votes()] == [("a", "calmer")] * 2


def test_a_vote_that_did_not_arrive_is_not_shown_as_taken(serve, visit):
    study = make_study(2)
    server, (link,) = serve()
    page = visit(link)
    page.click("#agree")
    at(page, 1)
    server.kill()
    server.wait()
    press(page, "t")
    expect(page.locator("#status")).to_contain_text("Not saved")
    assert page.locator("[aria-pressed=true]").count() == 0

    assert serve(port=urlsplit(link).port)[1] == [link]
    press(page, "t")
    expect(page.locator("#status")).to_contain_text("Saved item 1")
    assert [vote.choice for vote in study.votes()] == ["tie"]


def test_impatient_keys_on_a_slow_line_never_reach_the_next_item(serve, visit):
    study = make_study(2)
    _, (link,) = serve()
    page = visit(link)
    page.click("#agree")
    at(page, 1)
    held = []
    page.route("**/answer", lambda route: held.append(route), times=1)
    press(page, "t", "t", "t", "t")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    at(page, 2)
    press(page, "s")
    expect(page.locator("#end")).to_contain_text("skipped: 1")
    assert len(study.votes()) == 2


def test_a_packet_needs_no_network_keeps_text_inert_and_saves_its_votes(visit, tmp_path):
    prompts = Prompts("a test", [Prompt(str(n), (f"{n} {HOSTILE}",)) for n in range(2)])
    study = make_study(2, prompts=prompts, tail=f" {HOSTILE}")
    export_packet(study, "Ada", packet := tmp_path / "packet.html")
    page = visit(packet.as_uri(), offline=True)
    press(page, "Enter")
    at(page, 1)
    for text in (page.inner_text("#turns"), page.inner_text("#reply-b")):
        assert "</script><img src=x onerror=alert(1)>" in text
    press(page, tea_key(page), tea_key(page))
    at(page, 2)
    page.reload()
    at(page, 2)
    press(page, tea_key(page), tea_key(page))
    expect(page.locator("#save")).to_be_focused()
    photograph(page, "web_packet_end")
    with page.expect_download() as download:
        press(page, "Enter")
    download.value.save_as(sent := tmp_path / "votes.json")

    assert {request.url for request in page.requests} == {packet.as_uri()}
    assert (import_votes(study, sent).added, import_votes(study, sent).known) == (4, 4)
    assert {vote.choice for vote in study.votes()} == {"a"}
    assert [(one.judge, one.consented) for one in study.annotators()] == [("person", True)]
