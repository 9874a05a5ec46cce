"""Reading what a model sent."""

import pytest

from taxoloom.agents.inducer.extractor import Events, _is_grounded
from taxoloom.llm.completions import Completion
from taxoloom.llm.replies import Answer, entries_in
from taxoloom.llm.tokens import fewest_tokens, likely_tokens


class Said(Answer):
    word: str


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ('{"answers":[{"id":1,"word":"a"} , {"id":2,"word":"b"},]}', ["a", "b"]),
        ('[{"id":1,"word":"a"}]', ["a"]),
        ('```json\n{"results": [{"id":"1","word":"a"}]}\n```', ["a"]),
        ('{"answers":[{"id":1,"word":"a"},{"id":2},7,{"id":3,"word":"c', ["a"]),
        ('Draft: {"answers":[{"id":1,"word":"x"}]}</think>{"answers":[{"id":1,"word":"a"}]}', ["a"]),
        ('<think>{"answers":[{"id":1,"word":"x"}]}</think>I cannot say.', []),
        ('<think>Perhaps {"answers":[{"id":1,"word":"x"}]}, or', []),
        ('{"answers":[{"id":1,"word":"</think> ```[1]"}]}', ["</think> ```[1]"]),
        ('<think>Hm.</think>{"answers":[{"id":1,"word":"</think>"}]}', ["</think>"]),
        ("[" * 100_000, []),
    ],
    ids=range(10),
)
def test_entries_are_read_out_of_any_wrapping(reply, words):
    assert [entry.word for entry in entries_in(reply, Said)] == words


@pytest.mark.parametrize(
    ("tokens_read", "was_cut"), [(0, False), (10, False), (900, True), (2050, True), (2300, False)]
)
def test_silent_truncation_is_told_from_a_thrifty_tokenizer(tokens_read, was_cut):
    prompt = '{"id":12,"name":"siege"},' * 500
    assert fewest_tokens(prompt) < 2050 < likely_tokens(prompt)
    assert bool(Completion("{}", "stop", None, tokens_read, 1, 0).flaw(prompt, may_be_cut=True)) == was_cut
    assert not Completion("{}", "stop", None, 2050, 1, 0).flaw(prompt, may_be_cut=False)


def test_blank_triggers_do_not_ground_an_extractors_answer():
    def answer(*triggers):
        return Events.model_validate({"events": [{"trigger": trigger, "type": "war"} for trigger in triggers]})

    assert not _is_grounded("They marched north.", answer("", " ", "sailed"))
    assert _is_grounded("They marched north.", answer("", "marched", "sailed"))
