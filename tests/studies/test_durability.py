"""Eight processes vote at once, and some are killed in the middle."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from sabart_chat.studies.ballot import Ballot
from sabart_chat.studies.roster import seat
from tests.studies.building import NAME, make_study

ITEMS = 40
VOTER = """
import sys
from sabart_chat.studies.ballot import Ballot
from sabart_chat.studies.roster import seat
from sabart_chat.studies.sitting import Sitting
from sabart_chat.studies.store import Study

study = Study.open(sys.argv[1])
ballot = Ballot(study, seat(study, sys.argv[2]))
ballot.consent()
sitting = Sitting(ballot)
print("ready", flush=True)
input()
while sitting.position:
    for criterion in ballot.rules.criteria:
        sitting.choose(criterion.name, "ab"[sitting.position % 2])
        print(sitting.position, criterion.name, flush=True)
    sitting.go(sitting.next_open(sitting.position))
input()
"""


def vote_together(deaths):
    """`deaths` gives, for each voter, after how many votes it is killed. Returns what each was told."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    voters = [subprocess.Popen([sys.executable, "-c", VOTER, NAME, name], **pipes) for name in deaths]
    assert [voter.stdout.readline() for voter in voters] == ["ready\n"] * len(voters)

    def follow(voter, death):
        with voter:
            print("go\nend" if death is None else "go", file=voter.stdin, flush=True)
            taken = [voter.stdout.readline() for _ in range(death or 0)]
            if death:
                voter.kill()
            taken += voter.stdout.readlines()
        assert (voter.returncode == 0) == (death is None)
        return [line.split() for line in taken if line.endswith("\n")]

    with ThreadPoolExecutor(len(voters)) as pool:
        return dict(zip(deaths, pool.map(follow, voters, deaths.values()), strict=True))


def test_no_acknowledged_vote_is_lost_and_the_killed_resume():
    study = make_study(ITEMS, annotators=8, votes_per_item=8)
    deaths = {f"voter-{n}": death for n, death in enumerate([1, 4, 9, 22, 41, None, None, None])}
    for name, taken in vote_together(deaths).items():
        answers = Ballot(study, seat(study, name)).answers()
        assert len(taken) >= (deaths[name] or 2 * ITEMS)
        assert all(answers[int(item)].choices[criterion] == "ab"[int(item) % 2] for item, criterion in taken)
    assert study.database.query("PRAGMA integrity_check")[0][0] == "ok"
    assert sorted(annotator.seat for annotator in study.annotators()) == list(range(8))

    vote_together({name: None for name, death in deaths.items() if death})
    assert len(study.votes()) == 8 * ITEMS * 2
