"""Words that are too common to be worth a subgraph."""

# The shipped weights were trained on mentions that left out these.
_COMMON = """
    a about above actually after again against ago ah all almost along already also although always am
    an and another any anybody anyone anything anyway are around as at away back be because been before
    being below between bit both but by can cannot certainly come could definitely did do does doing
    done down during each either else enough especially even ever every everybody everyone everything
    exactly far feel few find for from get give go going gonna good got great guess ha had haha has have
    having he hello her here hers herself hey hi him himself his hmm how however i if in indeed instead
    into is it its itself just keep kind know last least less let like little lol look lot make many may
    maybe me mean might mine more most much must my myself need never next nice no nobody none nor not
    nothing now of off often oh ok okay on once one only or other our ours out over own perhaps please
    pretty probably put quite rather real really right same say see seem shall she should since so some
    somebody someone something sometimes sorry sort sound still stuff such sure take tell than thank
    thanks that the their theirs them themselves then there these they thing think this those though
    through till time to too totally true try two uh um under until up upon us use usually very want was
    way we well were what whatever when where whether which while who whom whose why will with within
    without would wow yeah yep yes yet you your yours yourself
"""

# Contractions typed without an apostrophe, less those that are also everyday words ("ill", "shell").
_CONTRACTED = """
    aint arent cant couldnt couldve didnt doesnt dont em hadnt hasnt havent heres hes hows im isnt itll ive
    mustnt shes shouldnt shouldve thats theres theyd theyll theyre theyve wasnt werent weve whats wheres
    whos wont wouldnt wouldve ya yall youd youll youre youve
"""

COMMON_WORDS = frozenset(_COMMON.split())
STOP_WORDS = COMMON_WORDS.union(_CONTRACTED.split())
