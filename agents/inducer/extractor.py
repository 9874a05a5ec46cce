"""The extractors: events in the documents, checked against the text and united across models."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from taxoloom.agents.chunking import chunked
from taxoloom.agents.context import Run
from taxoloom.agents.geometry import packed
from taxoloom.corpus.quotes import QuoteFinder
from taxoloom.corpus.segments import Span, passage
from taxoloom.corpus.triggers.finder import find_triggers
from taxoloom.llm.questions import Decision, Role
from taxoloom.llm.replies import Answer, Name, Typed
from taxoloom.runs.evidence import Gap, Mention, RawType
from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.vectors.event_types import type_vectors

_SAMPLES = 8
_TRACED_TYPES = 200


class Event(Typed):
    trigger: str
    passage: str = ""
    type: Name


class Events(Answer):
    events: list[Event]


ROLE = Role(
    "extractor",
    Events,
    example='{"id":1,"events":[{"trigger":"...","passage":"...","type":"..."}]}',
    items_per_call=40,
    tokens_per_call=2000,
    reply_tokens=lambda tokens: 8 + 2 * tokens,
)


class Found(NamedTuple):
    start: int
    end: int
    label: str


class Reading(NamedTuple):
    """What came of one text."""

    events: list[Found]
    failures: list[tuple[Span, str]]


def extract(run: Run) -> None:
    readings = _read_locally(run) if run.is_local else _read_with_models(run)
    mentions: list[Mention] = []
    gaps = list(run.left_out)
    for position, _, _ in run.items:
        events, failures = readings[run.texts[position]]
        mentions += [Mention(position, start, end, name_key(label)) for start, end, label in events]
        gaps += [Gap(position, *span, reason) for span, reason in failures]
        if not events and not failures:
            gaps.append(Gap(position, 0, 0, "no event was found in it"))
    run.save_findings(mentions, _types(run, readings, Counter(mention.type for mention in mentions)), gaps)
    if not mentions:
        run.progress.tell("No event was found. To organise whole documents instead, set `extract: none`.")


def _read_locally(run: Run) -> dict[str, Reading]:
    examples = [example for domain in run.config.domains for example in domain.examples]
    triggers = find_triggers(run.distinct_texts, run.language, examples)
    words = Counter(trigger.lemma for found in triggers for trigger in found)
    asked = {"documents": len(run.distinct_texts), "language": run.language}
    run.note(ROLE.name, asked, {"mentions": words.total(), "commonest": dict(words.most_common(_TRACED_TYPES))})
    return {
        text: Reading([Found(*trigger) for trigger in found], [])
        for text, found in zip(run.distinct_texts, triggers, strict=True)
    }


def _read_with_models(run: Run) -> dict[str, Reading]:
    spans, batch = chunked(run, min(run.config.inducer.chunk_tokens, int(run.item_room(ROLE) / 3)))
    team = run.consult(ROLE, [batch], dict, accepts=_is_grounded)
    verified = {piece: [list(_verified(piece, member[piece].answer)) for member in team] for piece in team[0]}
    uses = Counter(name_key(found.label) for lists in verified.values() for events in lists for found in events)
    reported = sum(len(decision.answer.events) for member in team for decision in member.values() if decision.answer)
    if unfounded := reported - uses.total():
        run.note(ROLE.name, {"events_reported": reported}, {"found_in_the_text": uses.total()})
        run.progress.tell(f"{unfounded:,} of {reported:,} events were dropped: their triggers are not in the text.")
    readings = {text: Reading([], []) for text in spans}
    for text, (events, failures) in readings.items():
        for start, end in spans[text]:
            piece = text[start:end]
            events += [Found(start + a, start + b, label) for a, b, label in _united(verified[piece], uses)]
            if problem := _problem([member[piece] for member in team]):
                failures.append(((start, end), problem))
    return readings


def _is_grounded(piece: str, answer: Events) -> bool:
    """An answer with no true quote is about some other item, or made up, so it is asked for again."""
    is_quoted = any(event.trigger.strip() and event.trigger in piece for event in answer.events)
    return len(answer.events) < 3 or is_quoted or any(_verified(piece, answer))


def _verified(piece: str, answer: Events | None) -> Iterator[Found]:
    finder = QuoteFinder(piece)
    for event in answer.events if answer else []:
        if span := finder.claim(event.trigger, within=event.passage):
            yield Found(*span, event.type)


def _united(findings: Sequence[Sequence[Found]], uses: Mapping[str, int]) -> list[Found]:
    """Overlapping triggers are one event. Its type goes by vote, then to the type most used in the corpus."""
    events: list[list[Found]] = []
    for found in sorted(found for member in findings for found in member):
        if events and found.start < min(other.end for other in events[-1]):
            events[-1].append(found)
        else:
            events.append([found])

    def best(rivals: list[Found]) -> Found:
        votes = Counter(name_key(found.label) for found in rivals)
        return max(rivals, key=lambda found: (votes[name_key(found.label)], uses[name_key(found.label)]))

    return [best(rivals) for rivals in events]


def _problem(decisions: Sequence[Decision[Events]]) -> str | None:
    failed = all(decision.answer is None for decision in decisions)
    return f"the extractor could not read this passage: {decisions[0].problem}" if failed else None


def _types(run: Run, readings: Mapping[str, Reading], counts: Mapping[str, int]) -> list[RawType]:
    places: dict[str, list[tuple[str, Found]]] = defaultdict(list)
    for text, reading in readings.items():
        for found in reading.events:
            places[name_key(found.label)].append((text, found))
    keys, reach = sorted(places), 14 if run.is_chinese else 70
    labels = [Counter(found.label for _, found in places[key]).most_common(1)[0][0] for key in keys]
    samples = []
    for key in keys:
        spread = places[key][:: max(1, len(places[key]) // _SAMPLES)][:_SAMPLES]
        passages = (text[slice(*passage(text, found.start, found.end, reach))] for text, found in spread)
        samples.append(list(dict.fromkeys(map(tidy, passages))))
    # A model's type already says what its passages would.
    vectors = type_vectors(labels, samples if run.is_local else [[] for _ in keys], run.embedder)
    return [
        RawType(key, label, "", counts[key], sample, packed(vector))
        for key, label, sample, vector in zip(keys, labels, samples, vectors, strict=True)
    ]
