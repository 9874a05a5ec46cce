from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import ward

from taxoloom.vectors.branches import branches_of, height_for
from taxoloom.vectors.embedder import unit
from taxoloom.vectors.seeding import UNASSIGNED, Descriptors, assign_by_threshold
from taxoloom.vectors.sized_groups import sized_groups
from taxoloom.vectors.spreading import covering_sample, spread_labels

# Rows 0 and 1 join at 1; then row 2 at 30, row 3 at 45 and row 4 at 60.
CHAIN = np.array([[0, 1, 1, 2], [5, 2, 30, 3], [6, 3, 45, 4], [7, 4, 60, 5]], dtype=float)


def nested(branch):
    return [nested(child) for child in branch.children] or set(branch.rows.tolist())


def leaves(branch):
    return [leaf for child in branch.children for leaf in leaves(child)] or [branch]


def test_collapsing_compares_with_the_parents_own_height():
    # 45 is within 20 of 60. 30 is within 20 of 45, but not of 60.
    assert nested(branches_of(CHAIN, leaf_height=10, tolerance=20)) == [{4}, [{0, 1}, {2}], {3}]
    assert nested(branches_of(CHAIN, leaf_height=10, tolerance=0)) == [[[{0, 1}, {2}], {3}], {4}]
    assert nested(branches_of(CHAIN, leaf_height=60, tolerance=20)) == {0, 1, 2, 3, 4}


@given(st.integers(2, 60), st.integers(0, 70), st.none() | st.floats(0, 5))
def test_every_row_lies_in_one_leaf_and_there_are_as_many_as_asked(rows, splits, tolerance):
    linkage = ward(np.random.default_rng(rows).normal(size=(rows, 5)))
    found = leaves(branches_of(linkage, height_for([linkage], splits), tolerance))
    assert sorted(row for leaf in found for row in leaf.rows) == list(range(rows))
    assert len(found) == min(rows, splits + 1)


def test_the_papers_rule_sends_what_is_below_the_threshold_to_the_root():
    descriptors = Descriptors(
        np.eye(3, dtype=np.float32)[:2], np.array([0, 1]), np.array([0, 0]), np.array([False, True])
    )
    items = unit(np.array([[1, 0.2, 0], [0.1, 1, 1], [0.3, 0, 1]]))
    assert assign_by_threshold(items, descriptors, 0.5).tolist() == [0, 1, UNASSIGNED]


@given(st.integers(16, 80), st.integers(1, 30), st.integers(2, 4), st.integers(0, 5), st.sampled_from([8, 30, 80]))
def test_groups_keep_to_the_sizes_asked_for(rows, wanted, least, slack, most_seated):
    vectors, most = unit(np.random.default_rng(rows).normal(size=(rows, 6))), 2 * least - 1 + slack
    with patch("taxoloom.vectors.sized_groups._MOST_SEATED", most_seated):
        sizes = np.bincount(sized_groups(vectors, wanted, least, most))
    assert len(sizes) >= least and least <= sizes.min() and sizes.max() <= most


def test_cutting_many_rows_first_keeps_clear_groups_whole():
    truth = np.repeat(np.arange(4), 300)
    centres = np.array([[2, 1, 0], [2, -1, 0], [-2, 0, 1], [-2, 0, -1]])
    labels = sized_groups(unit(centres[truth] + 0.1 * np.random.default_rng(0).normal(size=(1200, 3))), 4, 2, 400)
    assert len(set(labels)) == len(set(zip(truth, labels, strict=True))) == 4


def test_a_rare_theme_gets_into_the_sample():
    noise = 0.02 * np.random.default_rng(0).normal(size=(2000, 3))
    vectors = unit(np.eye(3)[[0] * 1000 + [1] * 997 + [2] * 3] + noise)
    assert {1997, 1998, 1999} & set(covering_sample(vectors, 20).tolist())


def test_synonyms_pool_their_votes():
    labelled, meanings = unit(np.ones((5, 2))), unit(np.array([[1, 0], [0, 1], [0.1, 1], [0.2, 1]]))
    assert spread_labels(labelled[:1], labelled, np.array([0, 0, 1, 2, 3]), meanings)[0] in (1, 2, 3)
