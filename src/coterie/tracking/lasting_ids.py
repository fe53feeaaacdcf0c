"""Which community became which: ids that last from one clustering to the next."""

import hashlib

import numpy as np

from coterie.core.arrays import Ints, frozen
from coterie.results.changes import KINDS, Changes
from coterie.results.clustering import Clustering
from coterie.results.overlaps import find_best_cells
from coterie.tracking.flows import Flows

_KEPT, _CHANGED, _SPLIT, _MERGED, _BORN, _GONE = range(len(KINDS))
_LEAST_SHARE = 0.3  # A community continues another if they share this much of the smaller of the two.
_DRAWN_IDS = range(10**10, 9 * 10**10)  # Spreadsheets still show these in full.


class IdSupply:
    """Gives ids that no earlier community has had. A result records the next as its detail `next_id`."""

    def __init__(self, before: Clustering, after: Clustering, in_use: Ints) -> None:
        self._in_use, self.is_drawn = in_use, False
        recorded = before.details.get("next_id")
        if isinstance(recorded, int) and 0 <= recorded < 2**62:
            self.next_id = recorded
        elif before.origin.records_call or not len(before.nodes):
            self.next_id = int(in_use.max(initial=-1)) + 1
        else:
            # A plain table does not record the ids that have ended. To avoid using one again, start from
            # a large number that is derived from the data, and so is the same in every run.
            last_members = after.nodes.take(after.groups.members[after.groups.starts[1:] - 1])
            digest = hashlib.sha256(in_use.tobytes() + after.sizes.tobytes() + ascii(last_members).encode())
            self.next_id = _DRAWN_IDS[int.from_bytes(digest.digest()[:8]) % len(_DRAWN_IDS)]
            self.is_drawn = True

    def take(self, count: int) -> Ints:
        later = self._in_use[self._in_use >= self.next_id]
        candidates = self.next_id + np.arange(count + later.size)
        ids = candidates[~np.isin(candidates, later)][:count]
        self.next_id = int(ids.max(initial=self.next_id - 1)) + 1
        return ids


def carry_ids(before: Clustering, after: Clustering, positions: Ints | None = None) -> Changes:
    """Give `after` the ids of the communities that it continues, and the details `changes` and `next_id`.

    Communities may overlap or leave nodes out. `positions` has the position in `after.nodes` of each
    of `before.nodes`, or -1; by default they are matched by label.

    Examples
    --------
    >>> from coterie import NodeClustering
    >>> before = NodeClustering([[1, 2, 3], [4, 5], [6]], None, "leiden", {"seed": 1})
    >>> after = NodeClustering([[4, 5, 7, 8], [1, 2, 3], [9]])
    >>> carry_ids(before, after), after.community_ids.tolist()
    (Changes: 1 kept, 1 changed, 0 split, 0 merged, 1 born, 1 gone, [1, 0, 3])
    """
    supply = IdSupply(before, after, before.community_ids)
    changes = match_communities(Flows.between(before, after, positions), supply)
    after.community_ids = frozen(changes.ids[: after.n_communities])
    after.details |= {"changes": changes, "next_id": supply.next_id}
    if supply.is_drawn and (changes.previous_sizes == 0).any():
        after.notes.append(
            "The earlier communities came without a record of ended ids, which only JSON keeps; "
            "new ids are large numbers, so that none is used twice."
        )
    return changes


def match_communities(flows: Flows, supply: IdSupply) -> Changes:
    """Return one row per later community, in its order, and then one row per id that ends.

    A community continues another if each is the other's best match by the Jaccard index, and they
    share enough nodes.
    """
    before, after, olds, news, shared = flows.start, flows.end, flows.sources, flows.targets, flows.counts
    n_old, n_new = before.n_communities, after.n_communities
    old_sizes, new_sizes, jaccard = flows.source_sizes, flows.target_sizes, flows.jaccard
    continues = np.intersect1d(
        find_best_cells(olds, jaccard), find_best_cells(news, jaccard), assume_unique=True
    )
    continues = continues[(shared >= _LEAST_SHARE * np.minimum(old_sizes, new_sizes))[continues]]
    predecessors, successors = np.full(n_new, -1), np.full(n_old, -1)
    predecessors[news[continues]], successors[olds[continues]] = olds[continues], news[continues]
    is_new, ended = predecessors < 0, np.flatnonzero(successors < 0)
    ids = np.append(before.community_ids, -1)[predecessors]
    ids[is_new] = supply.take(int(is_new.sum()))

    split_off = np.flatnonzero(is_new[news] & (2 * shared > new_sizes))
    absorbed = np.flatnonzero((successors[olds] < 0) & (2 * shared > old_sizes))
    n_split_off = np.bincount(
        olds[split_off], shared[split_off], n_old + 1
    )  # The last entry serves the index -1.
    n_absorbed = np.bincount(news[absorbed], shared[absorbed], n_new)
    origins, destinations, n_kept = np.full(n_new, -1), np.full(n_old, -1), np.zeros(n_new, np.int64)
    origins[news[split_off]] = before.community_ids[olds[split_off]]
    destinations[olds[absorbed]] = ids[news[absorbed]]
    n_kept[news[continues]] = shared[continues]
    previous_sizes = np.append(before.sizes, 0)[predecessors]
    kinds = np.select(
        [
            (n_kept == after.sizes) & (n_kept == previous_sizes),
            (origins >= 0) | (n_split_off[predecessors] > n_absorbed),
            n_absorbed > 0,
            is_new,
        ],
        [_KEPT, _SPLIT, _MERGED, _BORN],
        _CHANGED,
    )
    ends = np.select([destinations[ended] >= 0, n_split_off[ended] > 0], [_MERGED, _SPLIT], _GONE)
    nothing = np.zeros(ended.size, np.int64)
    return Changes(
        ids=np.append(ids, before.community_ids[ended]),
        kinds=np.append(kinds, ends),
        sizes=np.append(after.sizes, nothing),
        previous_sizes=np.append(previous_sizes, before.sizes[ended]),
        shared=np.append(n_kept, nothing),
        others=np.append(origins, destinations[ended]),
    )
