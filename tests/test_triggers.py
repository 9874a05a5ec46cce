import pytest

from taxoloom.corpus.language import Language
from taxoloom.corpus.triggers.finder import Trigger, find_triggers
from taxoloom.corpus.triggers.glossary import glossary, verb_share

LANGUAGES: list[Language] = ["english", "classical_chinese", "modern_chinese", "other"]
ANNALS = [
    "元年春，王遂伐邢，圍其城。",
    "二年夏，大旱。",
    "三年，以田茂為司馬。",
    "秋，狄人來，將軍擊之，遂斬其帥。",
    "冬，王乃還，不伐。",
]


def lemmas(texts: list[str], language: Language) -> list[list[str]]:
    return [[trigger.lemma for trigger in found] for found in find_triggers(texts, language)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The earl slew the reeve and burned his hall.", ["slay", "burn"]),
        ("The abbot was chosen, and has been buried there.", ["choose", "bury"]),
        ("They will sail tomorrow.", ["sail"]),
        ("It keeps crashing and I can't install the update.", ["crash", "install"]),
        ("She found the relics of St. Peter.", ["find"]),
        ("I think it is a good fight, and they have ships.", []),
    ],
)
def test_english_triggers_are_main_verbs_in_their_base_form(text: str, expected: list[str]) -> None:
    assert lemmas([text], "english") == [expected]


def test_an_english_trigger_spans_the_word_as_written() -> None:
    assert find_triggers(["Then they fled."], "english") == [[Trigger(10, 14, "flee")]]


def test_an_unclear_english_word_follows_its_clear_uses() -> None:
    unclear = "Raiders plunder villages."
    assert lemmas([unclear], "english") == [[]]
    assert lemmas([unclear, "They plunder.", "We plunder."], "english")[0] == ["plunder"]


def test_classical_verbs_are_found_and_grammatical_words_are_not() -> None:
    found = lemmas(ANNALS, "classical_chinese")
    assert {"伐", "圍"} <= set(found[0])
    assert {"擊", "斬"} <= set(found[3])
    assert not set("遂其之以乃不年春") & {lemma for text in found for lemma in text}


def test_a_noun_alone_after_a_date_is_an_event() -> None:
    assert lemmas(["六月，蝗。", "蝗之類也。"], "classical_chinese") == [["蝗"], []]


def test_only_the_appointing_wei_is_a_trigger() -> None:
    found = lemmas(["以田茂為司馬。", "人皆以為賢者。"], "classical_chinese")
    assert ["為" in text for text in found] == [True, False]


def test_a_recurring_phrase_is_one_trigger() -> None:
    texts = [f"{year}年春，太子即位。" for year in "二三四五"]
    assert all("即位" in found for found in lemmas(texts, "classical_chinese"))


def test_both_scripts_give_the_same_spans_and_keep_their_own_labels() -> None:
    traditional, simple = find_triggers([*ANNALS, "遂圍之。", "遂围之。"], "classical_chinese")[-2:]
    assert (traditional, simple) == ([Trigger(1, 2, "圍")], [Trigger(1, 2, "围")])


def test_modern_chinese_verbs_keep_their_script_and_offsets() -> None:
    assert find_triggers(["🙂 他是經理，昨天取消了訂單。"], "modern_chinese") == [[Trigger(9, 11, "取消")]]


def test_another_language_falls_back_on_recurring_words() -> None:
    texts = ["Der Herzog belagerte Ulm.", "Ein Graf belagerte die Burg.", "Er ist da."]
    assert lemmas(texts, "other") == [["belagerte"], ["belagerte"], []]


@pytest.mark.parametrize("language", LANGUAGES)
def test_odd_texts_give_ordered_spans_inside_the_text(language: Language) -> None:
    texts = ["", " ", "。", "之", "攻", "İ they fled \ud800 遂攻之\x00", "𠮷遂斬之\r\nthey won", *ANNALS]
    assert find_triggers([], language) == []
    for corpus in [texts, *([text] for text in texts)]:
        for text, found in zip(corpus, find_triggers(corpus, language), strict=True):
            edges = [0, *(edge for start, end, _ in found for edge in (start, end)), len(text)]
            assert edges == sorted(edges)
            assert all(start < end and lemma for start, end, lemma in found)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_order_of_texts_does_not_matter(language: Language) -> None:
    texts = [*ANNALS, "They plunder.", "Raiders plunder villages.", "We plunder."]
    assert find_triggers(texts[::-1], language)[::-1] == find_triggers(texts, language)


def test_the_glossary_tells_verbs_from_nouns_and_leaves_out_names() -> None:
    assert (verb_share("诛"), verb_share("太守"), verb_share("洛阳")) == (1, 0, None)
    assert not any("surname" in sense for sense in glossary()["王"])


def test_a_known_word_is_a_trigger_unless_it_is_negated():
    texts = ["三月，大赦天下。", "是歲不大赦。", "郡國蝗起。"]

    def words(known):
        return [[trigger.lemma for trigger in found] for found in find_triggers(texts, "classical_chinese", known)]

    assert not {"大赦", "蝗"} & {word for found in words([]) for word in found}
    amnesty, refusal, locusts = words(["大赦", "蝗"])
    assert ("大赦" in amnesty, "大赦" in refusal, "蝗" in locusts) == (True, False, True)
