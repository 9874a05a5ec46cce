from hypothesis import given
from hypothesis import strategies as st

from taxoloom.corpus.language import detect_language, language_to_write_in
from taxoloom.corpus.quotes import QuoteFinder, folded
from taxoloom.corpus.segments import chunks, paragraphs, passage, sentences


@given(st.text("ab A.?。，」\n", max_size=200), st.integers(2, 40))
def test_pieces_keep_to_the_limit_and_lose_no_character(text, limit):
    for spans in (chunks(text, limit), paragraphs(text, limit)):
        assert all(0 < end - start <= limit for start, end in spans)
        assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


@given(st.text(max_size=30))
def test_folding_keeps_offsets(text):
    assert len(folded(text)) == len(text)


def test_sentences_end_after_their_closing_quote_and_not_at_initials():
    text = "A.D. 757. He fled. 帝曰：「善。」遂行。"
    assert [text[a:b] for a, b in sentences(text)] == ["A.D. 757.", "He fled.", "帝曰：「善。」", "遂行。"]
    assert text[slice(*passage(text, 13, 17, reach=50))] == "He fled."


def test_a_quote_is_found_by_its_passage_across_case_script_and_line_breaks():
    finder = QuoteFinder("They burned the mill, and\nBURNED the hall. 遂殺之。")
    assert finder.claim("burned", within="and burned the hall") == (26, 32)
    assert finder.claim("杀", within="遂杀之") == (44, 45)
    assert finder.claim("burned", within="and burned the hall") is None


def test_a_quote_that_is_absent_used_up_or_part_of_a_word_is_no_evidence():
    finder = QuoteFinder("They burned the mill and burned the hall.")
    assert finder.claim("sacked", within="They sacked the mill") is None
    assert [finder.claim("burned", within="somewhere else") for _ in range(3)] == [(5, 11), (25, 31), None]
    assert finder.claim("burn", within="They burn") is None


def test_languages_are_told_apart():
    samples = {
        "english": "baby cereal; price; sweet potato",
        "classical_chinese": "帝遂發兵討之，克其城。",
        "modern_chinese": "这个应用很好用，我们都喜欢。",
        "other": "Die App ist langsam und nicht gut.",
    }
    assert {name: detect_language([text]) for name, text in samples.items()} == {name: name for name in samples}
    assert detect_language(["无法登录账号", "申请退款失败", "订单重复扣款", "修改收货地址"]) == "modern_chinese"
    assert detect_language(["帝幸洛陽", "遣將軍擊破", "夏旱，蝗", "丞相薨"]) == "classical_chinese"
    assert "traditional" in language_to_write_in([samples["classical_chinese"]], "classical_chinese")
    assert "simplified" in language_to_write_in([samples["modern_chinese"]], "modern_chinese")
