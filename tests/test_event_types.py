from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
import pytest

from taxoloom.vectors.classical import ClassicalEmbedder
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.event_types import NO_DOMAIN, domains_of_types, group_types, type_vectors

ANNALS = ["王遂攻邢，殺其守。", "夏，大雨，河溢。", "秋，祭於廟。", "冬，誅其黨，乃祀天。"]


class Letters:
    """Texts are alike as far as they share the letters a to f."""

    name = "letters"

    def embed(self, texts: Sequence[str]) -> Vectors:
        counts = [[text.count(letter) for letter in "abcdef"] for text in texts]
        return unit(np.array(counts, dtype=np.float32).reshape(-1, 6))


@pytest.fixture(scope="module")
def classical() -> ClassicalEmbedder:
    return ClassicalEmbedder(ANNALS)


def nearest(embedder: ClassicalEmbedder, text: str, choices: list[str]) -> str:
    return choices[int(np.argmax(embedder.embed(choices) @ embedder.embed([text])[0]))]


@pytest.mark.parametrize(
    ("text", "expected"), [("祭", "祀"), ("襲擊", "攻"), ("下雪", "雨"), ("sacrifice", "祀"), ("婚姻", "娶")]
)
def test_a_tiny_corpus_still_knows_related_words(classical: ClassicalEmbedder, text: str, expected: str) -> None:
    assert nearest(classical, text, ["祀", "攻", "雨", "娶"]) == expected


def test_usage_brings_together_what_the_dictionary_keeps_apart(classical: ClassicalEmbedder) -> None:
    offices = ["太守", "刺史", "司馬", "長史"]
    careers = ClassicalEmbedder([f"尋{verb}{office}。" for verb in "拜除" for office in offices] * 5 + ANNALS)
    before, after = (embedder.embed(["拜", "除"]) for embedder in (classical, careers))
    assert after[0] @ after[1] > before[0] @ before[1] + 0.15


def test_a_vector_depends_on_neither_script_nor_company_nor_corpus_order(
    classical: ClassicalEmbedder,
) -> None:
    alone = classical.embed(["誅殺"])[0]
    assert np.array_equal(classical.embed(["祭天", "诛杀"])[1], alone)
    assert np.array_equal(ClassicalEmbedder(ANNALS[::-1]).embed(["誅殺"])[0], alone)


@pytest.mark.parametrize("corpus", [[], [""], ["攻"], ANNALS])
def test_any_text_gets_a_unit_vector(corpus: list[str]) -> None:
    embedder = ClassicalEmbedder(corpus)
    vectors = embedder.embed(["", "。", "𠀀", "攻", "\ud800", "war", "".join(ANNALS) * 9])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert embedder.embed([]).shape == (0, vectors.shape[1])


def test_passages_draw_types_together_and_a_type_without_any_keeps_its_label() -> None:
    vectors = type_vectors(["a", "b", "c", "d"], [["e", "ee"], ["e", "eee"], ["f", "ff"], []], Letters())
    assert vectors[0] @ vectors[1] > 0.1 > vectors[0] @ vectors[2]
    assert vectors[3].tolist() == [0, 0, 0, 1, 0, 0]
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)


def test_leaves_hold_similar_types_and_are_numbered_by_mentions() -> None:
    vectors = Letters().embed(["aaaab", "ccccd", "aaaaab", "eeeef", "cccccd", "eeeeef"])
    counts = [1, 50, 1, 5, 1, 5]
    assert group_types(vectors, counts, granularity=0.8).tolist() == [2, 0, 2, 1, 0, 1]
    assert group_types(vectors, counts, granularity=0.01).tolist() == [0] * 6
    assert sorted(group_types(vectors, counts, granularity=9).tolist()) == [0, 1, 2, 3, 4, 5]


def test_rare_types_join_the_leaves_of_well_attested_ones() -> None:
    vectors = Letters().embed(["aaaac", "aaaaac", "aaab", "aaaab", "eeeec", "eeeeec", "eeeb", "eeeeb"])
    assert group_types(vectors, [9] * 8, granularity=0.5).tolist() == [0, 0, 0, 0, 1, 1, 1, 1]
    assert group_types(vectors, [9, 9, 8, 8, 1, 1, 1, 1], granularity=0.5).tolist() == [0, 0, 1, 1, 0, 0, 1, 1]


@pytest.mark.parametrize("size", [0, 1, 2, 30])
def test_identical_types_share_one_leaf(size: int) -> None:
    assert group_types(Letters().embed(["a"] * size), [12] * size).tolist() == [0] * size


def test_a_type_goes_to_the_domain_that_describes_it_unless_it_is_an_example() -> None:
    labels = ["aab", "ccd", "Aaab"]
    domains = [("a", "ab, b", []), ("c", "cd, d", ["AAAB"])]
    chosen = domains_of_types(Letters().embed(labels), [3, 2, 1], labels, domains, Letters())
    assert chosen.tolist() == [0, 1, 1]


def test_one_type_and_no_type_are_scored() -> None:
    domains = [("a", "", []), ("c", "", [])]
    assert domains_of_types(Letters().embed(["c"]), [1], ["c"], domains, Letters()).tolist() == [1]
    assert domains_of_types(Letters().embed([]), [], [], domains, Letters()).tolist() == []


def test_classical_types_find_their_domains(classical: ClassicalEmbedder) -> None:
    labels = ["襲", "伐", "祠", "禱", "雹", "雪"]
    domains = [("軍事", "用兵交戰", ["攻"]), ("禮儀", "祭告宗廟", ["祭"]), ("自然", "風雨水旱", [])]
    chosen = domains_of_types(classical.embed(labels), [1] * 6, labels, domains, classical)
    assert chosen.tolist() == [0, 0, 1, 1, 2, 2]


def test_types_that_are_like_no_domains_examples_get_none() -> None:
    random = np.random.default_rng(0)
    families = np.repeat(np.arange(40), 5)
    vectors = unit(np.eye(64, dtype=np.float32)[families] + random.normal(0, 0.02, (200, 64)).astype(np.float32))
    labels = [f"type {number}" for number in range(200)]
    embedder = SimpleNamespace(embed=lambda texts: np.tile(np.eye(64, dtype=np.float32)[63], (len(texts), 1)))
    domains = [("first", "", labels[:2]), ("second", "", labels[5:7])]
    chosen = domains_of_types(vectors, [1] * 200, labels, domains, embedder)
    assert chosen[:10].tolist() == [0] * 5 + [1] * 5
    assert np.mean(chosen[10:] == NO_DOMAIN) > 0.9
    described = [("first", "", []), ("second", "", [])]
    assert NO_DOMAIN not in domains_of_types(vectors, [1] * 200, labels, described, embedder)


def test_a_lone_type_has_nothing_to_be_set_apart_from() -> None:
    vectors = type_vectors(["a"], [["bcc", "bde", "eff"]], Letters())
    assert vectors[0] == pytest.approx([1, 0, 0, 0, 0, 0], abs=1e-4)
