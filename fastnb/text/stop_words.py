"""English function words, as the tokenizer cuts them: "isn't" is "isn" and "t"."""

# Articles and quantifiers, pronouns, auxiliaries, pieces of contractions, prepositions,
# conjunctions and adverbs.
_WORDS = """
    a an the this that these those all any both each either every few less many more most much
    other others another own same several some such

    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves who whom whose
    which what whatever whichever whoever anybody anyone anything everybody everyone everything
    somebody someone something

    am is are was were be been being have has had having do does did doing can could may
    might must ought shall should will would

    d ll m re s ve

    about above across after against along among around as at before behind below beneath beside
    between beyond by despite down during except for from in inside into of off on onto out outside
    over per since through throughout till to toward towards under until up upon via with within

    and or but so yet although because if than though unless whereas whether while

    again almost already also always else even ever hence here how however just now often once
    only perhaps quite rather still then there therefore thus too very when whenever where wherever
    why
"""
# These turn a text's meaning round, so only the earlier releases' list has them.
_NEGATIONS = """
    neither no nobody none nor not nothing without
    t aren cannot couldn didn doesn don hadn hasn haven isn mustn shouldn wasn weren wouldn
"""
ENGLISH = frozenset(_WORDS.split())
WITH_NEGATIONS = ENGLISH.union(_NEGATIONS.split())
