from importlib.resources import files


def test_there_are_500_distinct_and_varied_prompts():
    prompts = files("sabart_chat.studies").joinpath("prompts.txt").read_text(encoding="utf-8").splitlines()
    assert len(prompts) == len({prompt.lower() for prompt in prompts if prompt.strip()}) == 500
    assert sum(prompt.endswith("?") for prompt in prompts) > 90
    assert len({tuple(prompt.lower().split()[:3]) for prompt in prompts}) > 420
