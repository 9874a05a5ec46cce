"""Names for groups of documents, without a language model.

Counts shortlist a leaf's key phrases, and the embedder picks the one nearest to its centre. A parent is named
by up to three terms that cover its children: a general heading or a word that they share where one fits, and
otherwise their own names. A leaf's scores are cosines, so a weight of 0.05 is worth that much similarity.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count

import numpy as np

from taxoloom.corpus.language import Language
from taxoloom.corpus.phrases import Phrase, phrases
from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.vectors.covering import coverings, joined, parts
from taxoloom.vectors.embedder import Embedder, Vectors, unit
from taxoloom.vectors.keyphrases import KeyPhrases, spread
from taxoloom.vectors.shortlists import nearest
from taxoloom.vectors.vocabulary import subjects_for

_BACKGROUND_DOCUMENTS = 500
# A heading this near to a child is as likely as not to describe it.
_FITTING = 0.28
_ENOUGH = 0.45
_HEADINGS_OFFERED = 6
_FEW_USE = 0.25
_LAST_RESORT = -10.0

_Ranking = dict[str, float]


class Namer:
    """Names groups of `texts`. A name depends only on the arguments, never on earlier calls."""

    def __init__(self, texts: Sequence[str], language: Language, embedder: Embedder) -> None:
        self._texts = texts
        self._language: Language = language
        self._embedder = embedder
        self._key_phrases = KeyPhrases(texts, language)

    def leaves(self, groups: Sequence[Sequence[int]], centres: Vectors, taken: Collection[str] = ()) -> list[str]:
        """A distinct name, not `taken`, for each group of indexes into the texts, given most central first."""
        shortlists = [self._key_phrases.of(group) for group in groups]
        vectors = self._embed(phrase.text for phrase in chain(*shortlists)) | self._subjects
        listings = Counter(phrase.stems for phrase in chain(*shortlists))
        everywhere = {frozenset(stems) for stems, listed in listings.items() if listed > max(3, len(groups) / 5)}
        rankings = []
        for index, support in enumerate(shortlists):
            merits = self._merits(support, centres[index])
            scores = {}
            for name, merit in merits.items():
                similarity = centres @ vectors[name]
                lead_of_rival = similarity.max() - similarity[index]
                fit = similarity[index] - lead_of_rival - 0.5 * vectors[name] @ self._background
                scores[name] = float(fit) + merit - 0.2 * (self._stems(name) in everywhere)
            rankings.append(scores | self._paired(groups[index], support, scores, everywhere))
        return self._distinct(rankings, groups, taken)

    def parents(
        self,
        groups: Sequence[Sequence[int]],
        centres: Vectors,
        children: Sequence[Sequence[str]],
        taken: Collection[str],
        child_centres: Sequence[Vectors] = (),
    ) -> list[str]:
        """A distinct name for each parent, broader than its children's (largest first) and not `taken`.

        `child_centres` say what a child with a vague name is about; without them the parent's centre does.
        """
        vectors = self._embed(chain(*children))
        rankings = []
        for names, centre, below in zip(children, centres, child_centres or centres, strict=True):
            scores = {joined(names[:2], self._language): _LAST_RESORT} if len(names) > 1 else {}
            if names:
                meanings = unit(0.7 * np.array([vectors[name] for name in names]) + below)
                scores |= self._coverings(names, meanings, centre)
            rankings.append(scores)
        return self._distinct(rankings, groups, taken=[*taken, *chain(*children)])

    def _merits(self, support: dict[Phrase, float], centre: Vectors) -> _Ranking:
        """The candidates for a leaf's name, with what speaks for each apart from its meaning."""
        merits = {phrase.text: 0.25 * share + _form(phrase) for phrase, share in support.items()}
        if support and self._subjects:
            headings = list(self._subjects)
            backing = {frozenset(phrase.stems): share for phrase, share in support.items() if phrase.nominal}
            for row in nearest(centre[None], self._subject_vectors, _HEADINGS_OFFERED)[0][0]:
                merits[headings[row]] = 0.04 + 0.25 * backing.get(self._stems(headings[row]), 0)
        return merits

    def _paired(
        self, group: Sequence[int], support: dict[Phrase, float], scores: _Ranking, everywhere: set[frozenset[str]]
    ) -> _Ranking:
        """Where the best name is one word that few of the documents use, the runner-up joins it."""
        things = {
            frozenset(phrase.stems)
            for phrase, share in support.items()
            if phrase.nominal and len(phrase.stems) == 1 and share > 0.55
        }
        ranked = sorted(scores, key=lambda name: -scores[name])
        if not ranked or len(stems := self._stems(ranked[0])) > 1 or self._key_phrases.share(stems, group) > _FEW_USE:
            return {}
        for name in ranked[1:]:
            if scores[name] > scores[ranked[0]] - 0.1 and self._stems(name) in things - everywhere - {stems}:
                return {joined([ranked[0], name], self._language): scores[ranked[0]] + 0.01}
        return {}

    def _coverings(self, names: Sequence[str], meanings: Vectors, centre: Vectors) -> _Ranking:
        cover = self._own_terms(names)
        offers = [self._shared_terms(names, centre), self._headings(meanings, centre)]
        for term, fits in chain.from_iterable(offer.items() for offer in offers):
            cover[term] = np.maximum(fits, cover.get(term, 0))
        return coverings(cover, 1 / np.sqrt(np.arange(2, len(names) + 2)), self._language, self._stems)

    def _own_terms(self, names: Sequence[str]) -> dict[str, Vectors]:
        cover: dict[str, Vectors] = {}
        for child, name in enumerate(names):
            terms = parts(name, self._language)
            for place, term in enumerate(terms):
                things = [phrase.text for phrase in phrases(term, self._language) if phrase.nominal]
                # In a list, "vaccinations" reads better than "vaccinations required".
                offers = {term: 0.65, max(things, key=len, default=term): 0.8 if things else 0.65}
                if term in things or term in self._subjects:
                    offers = {term: 0.9}
                for offer, fit in offers.items():
                    # One term of a list speaks for only some of its child.
                    cover.setdefault(offer, np.zeros(len(names), np.float32))[child] = fit / (len(terms) + place) ** 0.3
        return cover

    def _shared_terms(self, names: Sequence[str], centre: Vectors) -> dict[str, Vectors]:
        """The things that several children's names mention: "tires" for "change tires" and "tire pressure"."""
        named = [self._stems(name) for name in names]
        things = [phrase for name in names for phrase in phrases(name, self._language) if phrase.nominal]
        forms = {phrase.stems: phrase.text for phrase in sorted(things, key=lambda phrase: phrase.plural)}
        sharing = {text: np.array([child.issuperset(stems) for child in named]) for stems, text in forms.items()}
        vectors = self._embed(text for text, children in sharing.items() if children.sum() > 1)
        return {text: sharing[text] * min(0.95, 0.1 + 1.6 * vector @ centre) for text, vector in vectors.items()}

    def _headings(self, meanings: Vectors, centre: Vectors) -> dict[str, Vectors]:
        if not self._subjects:
            return {}
        similarity = self._subject_vectors @ (0.75 * meanings + 0.25 * centre - 0.5 * self._background).T
        # Far behind a child's best heading, a word is only related to it, as "roads" is to "drivers".
        similarity -= 0.6 * np.maximum(0, np.minimum(similarity.max(axis=0), _ENOUGH) - similarity)
        # Among hundreds of headings, one will be near to any two children by chance.
        fits = 1 / (1 + np.exp((_FITTING + 0.14 / len(meanings) - similarity) / 0.045))
        # Of two headings that both fit, the nearer is the better.
        fits *= np.minimum(1.05, 0.75 + 0.5 * similarity)
        # A heading earns its place by joining children: for one child alone, its own name is truer.
        fits *= np.minimum(1, 0.5 + 0.7 * (fits.sum(axis=1) - fits.max(axis=1)))[:, None]
        return {heading: fit for heading, fit in zip(self._subjects, fits, strict=True) if fit.max() > 0.3}

    def _distinct(
        self, rankings: Sequence[_Ranking], groups: Sequence[Sequence[int]], taken: Collection[str]
    ) -> list[str]:
        """Gives each name to the group that it suits best. "Oil change" and "change oil" are one name."""
        keys = {name_key(name) for name in taken}
        meanings = {self._stems(name) for name in taken}
        names = [""] * len(rankings)
        offers = [(-score, at, name) for at, scores in enumerate(rankings) for name, score in scores.items()]
        for _, index, name in sorted(offers):
            if not names[index] and name_key(name) not in keys and self._stems(name) not in meanings:
                names[index] = name
                keys.add(name_key(name))
                meanings.add(self._stems(name))
        for index, (group, scores) in enumerate(zip(groups, rankings, strict=True)):
            if not names[index]:
                opening = tidy(self._texts[group[0]])[:40].strip() if len(group) else ""
                bases = sorted(scores, key=lambda name: -scores[name]) or [opening or "other"]
                numbered = chain(bases, (f"{bases[0]} ({number})" for number in count(2)))
                names[index] = next(name for name in numbered if name_key(name) not in keys)
                keys.add(name_key(names[index]))
        return names

    @cached_property
    def _subjects(self) -> dict[str, Vectors]:
        return subjects_for(self._embedder, self._language)

    @cached_property
    def _subject_vectors(self) -> Vectors:
        return np.array(list(self._subjects.values()))

    @cached_property
    def _background(self) -> Vectors:
        """What the whole corpus is about, such as "app" in reviews of apps, tells no group apart."""
        sample = [self._texts[index] for index in spread(range(len(self._texts)), _BACKGROUND_DOCUMENTS)]
        return np.asarray(self._embedder.embed(sample).mean(axis=0))

    def _embed(self, texts: Iterable[str]) -> dict[str, Vectors]:
        distinct = sorted(set(texts))
        return dict(zip(distinct, self._embedder.embed(distinct), strict=True)) if distinct else {}

    def _stems(self, name: str) -> frozenset[str]:
        return _stems(name, self._language)


@lru_cache(maxsize=1 << 14)
def _stems(name: str, language: Language) -> frozenset[str]:
    return frozenset(stem for phrase in phrases(name, language) for stem in phrase.stems)


def _form(phrase: Phrase) -> float:
    """Two words make a better name than one, and a lone verb or adjective makes none."""
    if len(phrase.stems) == 1:
        return 0.01 * phrase.plural if phrase.nominal else -0.15
    return 0.05 if phrase.nominal else 0.02
