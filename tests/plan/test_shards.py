from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mcstudy.plan.shards import Deal
from mcstudy.plan.work import Piece, Scenario


def whole(sizes):
    return [
        Piece(Scenario({}, str(k), "", block), (0,), 0, n) for k, (n, block) in enumerate(sizes)
    ]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.integers(1, 300), st.none() | st.integers(1, 40)), min_size=1, max_size=8
    ),
    st.integers(1, 40),
)
def test_every_replication_goes_to_exactly_one_shard(sizes, total):
    deal = Deal(whole(sizes), total)
    dealt = [(k, piece) for k in range(1, total + 1) for piece in deal.pieces(k)]
    seen = Counter((p.scenario.key, r) for _, p in dealt for r in range(p.start, p.stop))
    assert seen == {(str(k), r): 1 for k, (n, _) in enumerate(sizes) for r in range(n)}
    owned = [pair for position in range(len(sizes)) for pair in deal.owners(position)]
    assert sorted(map(repr, owned)) == sorted(map(repr, dealt))


def loads(costs, replications, total):
    deal, found = Deal(whole([(replications, None)] * len(costs)), total), np.zeros(total)
    for position, cost in enumerate(costs):
        for shard, piece in deal.owners(position):
            found[shard - 1] += cost * piece.size
    return found / found.mean()


def test_shards_are_balanced_whatever_the_costs():
    assert loads([1], 1000, 8).max() < 1.01
    assert loads([1, 1, 100], 1000, 16).max() < 1.02
    # A grid whose costly level recurs with the period of the shards.
    assert loads([100 if k % 10 == 0 else 1 for k in range(10_000)], 100, 100).max() < 1.1
