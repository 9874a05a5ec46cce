"""A new topic's terms, the central one first."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from taxoloom.corpus.phrases import Phrase
from taxoloom.vectors.embedder import Vectors
from taxoloom.vectors.topicexpan.inventory import fitness_as_name

TERMS = 10
_CONSIDERED = 40
_SUPPORT = 0.3


def ranked_terms(
    generated: Sequence[Phrase], meanings: Mapping[str, Vectors], centre: Vectors, rivals: Vectors
) -> list[Phrase]:
    """By nearness to the centre, less what another cluster's centre has over it, and by their use."""
    forms: defaultdict[frozenset[str], Counter[Phrase]] = defaultdict(Counter)
    for phrase in generated:
        forms[frozenset(phrase.stems)][phrase] += 1
    commonest = sorted(forms.values(), key=lambda uses: -uses.total())[:_CONSIDERED]
    scores = {}
    for uses in commonest:
        # Categories are things, and are named in the plural where there is one.
        phrase = max(uses, key=lambda form: uses[form] * (1 + form.nominal + 4 * form.plural))
        nearness = float(meanings[phrase.text] @ centre)
        lead_of_rival = float((rivals @ meanings[phrase.text]).max(initial=nearness)) - nearness
        support = (uses.total() / commonest[0].total()) ** 0.5
        scores[phrase] = nearness - lead_of_rival + _SUPPORT * support + fitness_as_name(phrase)
    return sorted(scores, key=lambda phrase: -scores[phrase])[:TERMS]
