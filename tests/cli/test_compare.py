import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--variant sabart", "Compare 2 to 5 different systems, not 1."),
        ("--variant sabart --variant nowhere:sabart", "not a checkpoint"),
        ("--resume 7", "There is no session 7."),
        ("--blind --no-log --study ../up", "cannot name a study"),
        ("--blind --annotator=", "it is blank"),
        ("--no-log --kb nowhere", "nowhere"),
    ],
)
def test_a_mistake_gets_one_line_before_any_screen_opens(run, home, arguments, message):
    (line,) = run("compare", *arguments.split(), fails=True).stderr.splitlines()
    assert message in line
    assert not home.exists()
