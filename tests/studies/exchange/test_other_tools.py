import json


def export(run, form, *options, fails=False):
    return run("study", "export", "planned", "--format", form, *options, fails=fails)


def test_acute_pairings(planned, run):
    onboarding, *pairings = map(json.loads, export(run, "acute").stdout.splitlines())
    assert (onboarding["is_onboarding"], onboarding["correct_answer"]) == (True, "good")
    assert [one["dialogue_ids"][0] for one in pairings] == [2, 2, 4, 4, 6, 6]
    first = pairings[0]
    assert (first["is_onboarding"], first["speakers_to_eval"]) == (False, ["ours", "theirs"])
    assert [one["speakers"][0] for one in first["dialogue_dicts"]] == first["speakers_to_eval"]
    assert first["dialogue_dicts"][1]["dialogue"] == [
        {"id": "human_evaluator", "text": "Hello."},
        {"id": "theirs", "text": "Hi!"},
        {"id": "human_evaluator", "text": "Got a pet?"},
        {"id": "theirs", "text": "no, i don't."},
    ]


def test_fastchat_battles_hold_one_criterion(planned, run):
    assert "appropriateness, informativeness" in export(run, "fastchat", fails=True).stderr
    assert "no votes on 'wit'" in export(run, "fastchat", "--criterion", "wit", fails=True).stderr
    (battle,) = json.loads(export(run, "fastchat", "--criterion", "Informativeness").stdout)
    assert (battle["model_a"], battle["winner"], battle["turn"]) == ("ours", "tie (bothbad)", 2)
    assert battle["judge"] == planned.annotators()[0].pseudonym
    assert [message["role"] for message in battle["conversation_a"]] == ["user", "assistant"] * 2
    assert battle["conversation_a"][-1] == {"role": "assistant", "content": "A dog, 0.", "num_tokens": 3}


def test_label_studio_tasks_are_blind_and_balanced_and_come_back(planned, run, tmp_path):
    text = export(run, "label-studio").stdout
    assert "ours" not in text and "theirs" not in text
    tasks = json.loads(text)
    assert sum("dog" in task["data"]["text1"] for task in tasks) == 3

    for task in tasks:
        side = "right" if "dog" in task["data"]["text1"] else "left"
        result = [{"from_name": "informativeness", "type": "pairwise", "value": {"selected": side}}]
        task["annotations"] = [
            {"completed_by": 4.0, "lead_time": "3", "result": result},
            {"completed_by": 5, "was_cancelled": True, "result": result},
        ]
    (tmp_path / "done.json").write_text(json.dumps(tasks), encoding="utf-8")
    assert "Added 6 votes" in run("study", "import", "planned", tmp_path / "done.json").stderr
    returned = [vote for vote in planned.votes() if vote.seconds == 3]
    assert sorted((vote.choice, vote.first) for vote in returned) == [("b", "a")] * 3 + [("b", "b")] * 3
    refusal = run("study", "import", "other", tmp_path / "done.json", fails=True).stderr
    assert "task 1: it was not exported from this study" in refusal


def test_a_packet_goes_out_and_its_votes_come_back(planned, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "--annotator" in export(run, "packet", fails=True).stderr
    assert export(run, "packet", "--annotator", "Cy Young").stderr == "Wrote packet-Cy-Young.html.\n"
    export(run, "packet", "--annotator", "Cy Young", "--out", "cy.json")
    answers = json.loads((tmp_path / "cy.json").read_text(encoding="utf-8"))["votes_file"]
    answers["answers"] = [
        {"item": 1, "choices": {"appropriateness": "A", "informativeness": " Tie"}, "reason": None}
    ]
    (tmp_path / "votes.json").write_text(json.dumps(answers), encoding="utf-8")
    assert "Added 2 votes" in run("study", "import", "planned", "votes.json").stderr
    assert (
        json.loads(run("study", "import", "planned", "votes.json", "--json").stdout)["merged"]["known"] == 2
    )


def test_items_in_one_json_list_are_not_taken_for_label_studio_s(run, tmp_path):
    (tmp_path / "items.json").write_text(json.dumps([{"prompt": "Hi", "reply_a": "Yo"}]), encoding="utf-8")
    assert (
        "Save it as JSON Lines" in run("study", "import", "new", tmp_path / "items.json", fails=True).stderr
    )
