"""Our pronouns against LitBank's, which people annotated (Bamman, Lewke and Mansoor 2020, CC BY 4.0)."""

import re
from collections import defaultdict

from helpers.blinding import proper_names
from helpers.mentions import Person, Reading
from helpers.pronouns import clear_pronouns

GENDERED = "he him his himself she her hers herself".split()


def rejoined(path):
    """The tokens as running text, and the offset of each (sentence, token)."""
    text, offsets = " ", {}
    for sentence, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
        for place, token in enumerate(line.split(" ")):
            text += "" if re.match(r"[.,;:!?”)]|['’]\w|n't", token) or text[-1] in "“(" else " "
            offsets[sentence, place] = len(text)
            text += token
    return text, offsets


def test_the_pronouns_that_we_follow_are_mostly_right(shared):
    right = followed = followable = 0
    for path in sorted(shared("reference/litbank").glob("*.ann")):
        text, offsets = rejoined(path.with_suffix(".txt"))
        lines = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
        cluster = {line[1]: line[2] for line in lines if line[0] == "COREF"}
        names, truth = defaultdict(set), {}
        for _, mention, sentence, token, _, _, words, entity, kind in (x for x in lines if x[0] == "MENTION"):
            if mention in cluster and (entity, kind) == ("PER", "PROP"):
                names[cluster[mention]].add(words)
            elif words.lower() in GENDERED:
                truth[offsets[int(sentence), int(token)]] = cluster.get(mention)
        reading = Reading(text, [Person(who, tuple(aliases)) for who, aliases in names.items()])
        ours = [m for m in clear_pronouns(reading, proper_names(text)) if m.start in truth]
        right += sum(truth[m.start] == reading.people[m.person].character for m in ours)
        followed += len(ours)
        followable += sum(who in names and not reading.in_speech(at) for at, who in truth.items())
    print(
        f"{right / followed:.1%} of {followed} right; {right / followable:.1%} of named people's pronouns found"
    )
    assert right / followed > 0.9
    assert right / followable > 0.24
