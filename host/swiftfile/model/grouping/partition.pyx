# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Chooses the groups that need the fewest actions, and their order.

Input: the dendrogram, the sources and the smoothed predictions. Output: the groups.

A group costs one action, and one more for each message that belongs elsewhere. So a cluster is a
group if that costs less than the expected mistakes of sorting its messages by their predictions.
Dynamic programming over the dendrogram finds the best such clusters. All other messages are pooled
by their predicted target.
"""

cimport cython
from libc.math cimport expf, logf
from libc.string cimport memset
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from swiftfile.model.grouping.dendrogram cimport Dendrogram, Merge
from swiftfile.model.grouping.distribution cimport *
from swiftfile.model.grouping.predictions cimport Predictions

from collections import namedtuple

from swiftfile.outcomes import TRASH

Part = namedtuple("Part", ["messages", "target", "probabilities", "basis", "priority"])

# A logistic regression for the share of a cluster that goes to its most common folder. It was
# fitted on the clusters of simulated backlogs.
cdef float PURITY_BIAS = 2.38
cdef float PURITY_PER_LOG_SIMILARITY = 0.69
cdef float PURITY_PER_LOG_LINKAGE = 0.38
cdef float PURITY_PER_LOG_SIZE = 0.1
cdef float PURITY_PER_INVERSE_SIZE = -1.28
cdef float PURITY_PER_PROBABILITY = 1.32
cdef float PURITY_PER_DISAGREEMENT = -6.17
cdef float CONVERSATION_SIMILARITY = 0.8
cdef float SOURCE_PURITY = 0.97

# A misplaced message and a group each cost one action. They count more here, because later filings
# would correct many of the predictions that they are compared with.
cdef float IMPURITY_COST = 1.3
cdef float GROUP_COST = 1.3
# A handled message adds this to its group's priority, and the purity to one of the powers below.
cdef float MIN_SAVING_WEIGHT = 0.002
cdef float CLUSTER_SAVING_EXPONENT = 16
cdef float POOL_SAVING_EXPONENT = 30

cdef float MIN_TARGET_PROBABILITY = 0.3
cdef float MIN_TRASH_PROBABILITY = 0.5
# The mean probability from which a cluster has a target. A list or a sender more often gets a
# folder of its own, although it resembles another.
cdef float MIN_CLUSTER_TARGET_PROBABILITY = 0.45
cdef float MIN_SOURCE_TARGET_PROBABILITY = 0.65
# From this probability, a message leaves a cluster that has no target.
cdef float MIN_LEAVING_PROBABILITY = 0.6
# A group ends where the confidence falls below this share of its highest.
cdef float MIN_CONFIDENCE_RATIO = 0.5

cdef struct NodeSummary:
    float size
    float similarity_sum  # over all pairs of messages
    float linkage  # between its two children
    float certainty  # the sum of each message's highest probability
    Distribution total
    float purity
    float best_gain  # of the best disjoint clusters in this subtree
    bint is_selected  # whether those are the node itself

# (negated confidence, negated leaf), so that ascending order puts the best and newest first.
ctypedef pair[float, int] RankedLeaf


cdef inline float count_pairs(float size) noexcept:
    return size * (size - 1) / 2


cdef float estimate_purity(const NodeSummary* node) noexcept:
    cdef float probability = get_top_weight(&node.total) / node.size
    cdef float logit = (
        PURITY_BIAS
        + PURITY_PER_LOG_SIMILARITY * logf(node.similarity_sum / count_pairs(node.size))
        + PURITY_PER_LOG_LINKAGE * logf(node.linkage)
        + PURITY_PER_LOG_SIZE * logf(node.size)
        + PURITY_PER_INVERSE_SIZE / node.size
        + PURITY_PER_PROBABILITY * probability
        + PURITY_PER_DISAGREEMENT * (node.certainty / node.size - probability)
    )
    return 1 / (1 + expf(-logit))


cdef inline float compute_gain(float size, float certainty, float purity) noexcept:
    """Return the actions that a cluster saves, compared with pooling its messages."""
    return size - certainty - IMPURITY_COST * (size - 1) * (1 - purity) - GROUP_COST


cdef inline float weigh_savings(float size, float purity, float exponent) noexcept:
    return (size * purity - 1) * (MIN_SAVING_WEIGHT + purity ** exponent)


@cython.final
cdef class Partitioner:
    cdef Dendrogram dendrogram
    cdef Predictions predictions
    cdef vector[NodeSummary] nodes
    cdef vector[char] is_assigned  # by leaf
    cdef list parts

    def __cinit__(self, Dendrogram dendrogram not None, Predictions predictions not None):
        self.dendrogram = dendrogram
        self.predictions = predictions
        self.is_assigned.resize(dendrogram.leaves.size())
        self.parts = []

    def create_parts(self, list sources not None):
        """Return the parts of the partition, in descending order of priority.

        `sources` has the leaves of each mailing list and automated sender.
        """
        cdef vector[int] leaves
        cdef vector[char] is_visited  # by leaf: whether it belongs to a source
        is_visited.resize(self.dendrogram.leaves.size())
        for source_leaves in sources:
            leaves.clear()
            for leaf in source_leaves:
                is_visited[leaf] = True
                if not self.predictions.members[leaf].empty():
                    leaves.push_back(leaf)
            self.add_cluster(leaves, SOURCE_PURITY, MIN_SOURCE_TARGET_PROBABILITY)
        self.summarize_nodes()
        self.add_selected_clusters(is_visited)
        self.add_pools()
        return sorted(self.parts, key=lambda part: -part.priority)

    cdef NodeSummary summarize_leaves(self, const int* leaves, size_t count) noexcept:
        cdef NodeSummary summary
        cdef const Distribution* distribution
        cdef float size
        cdef size_t i
        memset(&summary, 0, sizeof(summary))
        for i in range(count):
            size = self.predictions.members[leaves[i]].size()
            distribution = &self.predictions.smoothed[leaves[i]]
            summary.size += size
            summary.certainty += size * get_top_weight(distribution)
            add_scaled(&summary.total, distribution, size)
        return summary

    cdef int summarize_nodes(self) except -1:
        cdef NodeSummary node
        cdef const NodeSummary* right
        cdef int leaf
        for leaf in range(<int>self.dendrogram.leaves.size()):
            node = self.summarize_leaves(&leaf, 1)
            node.linkage = CONVERSATION_SIMILARITY
            node.similarity_sum = CONVERSATION_SIMILARITY * count_pairs(node.size)
            self.add_node(node)
        for merge in self.dendrogram.merges:
            node = self.nodes[merge.left]
            right = &self.nodes[merge.right]
            if right.size:
                node.linkage = merge.similarity if node.size else right.linkage
            node.similarity_sum += right.similarity_sum + merge.similarity * node.size * right.size
            node.size += right.size
            node.certainty += right.certainty
            node.best_gain += right.best_gain
            add_scaled(&node.total, &right.total, 1)
            self.add_node(node)
        return 0

    cdef int add_node(self, NodeSummary node) except -1:
        """`node.best_gain` is that of its children."""
        cdef float gain = 0
        if node.size > 1:
            node.purity = estimate_purity(&node)
            gain = compute_gain(node.size, node.certainty, node.purity)
        node.is_selected = gain > node.best_gain
        node.best_gain = max(gain, node.best_gain)
        self.nodes.push_back(node)
        return 0

    cdef int add_selected_clusters(self, vector[char]& is_visited) except -1:
        """Add each selected node that has no selected ancestor, and is not yet visited."""
        cdef int leaf_count = self.dendrogram.leaves.size(), root, node
        cdef vector[int] stack, leaves
        cdef Merge merge
        is_visited.resize(self.nodes.size())
        for root in reversed(range(<int>self.nodes.size())):
            if is_visited[root] or not self.nodes[root].is_selected:
                continue
            leaves.clear()
            stack.push_back(root)
            while not stack.empty():
                node = stack.back()
                stack.pop_back()
                is_visited[node] = True
                if node >= leaf_count:
                    merge = self.dendrogram.merges[node - leaf_count]
                    stack.push_back(merge.left)
                    stack.push_back(merge.right)
                elif self.nodes[node].size:
                    leaves.push_back(node)
            self.add_cluster(leaves, self.nodes[root].purity, MIN_CLUSTER_TARGET_PROBABILITY)
        return 0

    cdef int add_cluster(self, vector[int]& leaves, float purity, float min_probability) except -1:
        """Add the groups of a cluster or a source. The leaves that it does not take are pooled.

        It has a target only if its mean probability is at least `min_probability`.
        """
        cdef NodeSummary summary = self.summarize_leaves(leaves.data(), leaves.size())
        cdef vector[int] band
        cdef int target
        while summary.size > 1:
            target = get_top_target(&summary.total)
            if get_top_weight(&summary.total) < summary.size * max(
                min_probability, self.get_min_probability(target)
            ):
                for leaf in leaves:
                    if get_top_weight(&self.predictions.smoothed[leaf]) < MIN_LEAVING_PROBABILITY:
                        band.push_back(leaf)
                return self.add_cluster_part(band, NO_TARGET, purity)
            self.take_top_band(leaves, target, band)
            # All mail that fits an empty folder's name is offered together.
            if target not in self.predictions.empty_targets:
                self.add_cluster_part(band, target, purity)
            band.clear()
            summary = self.summarize_leaves(leaves.data(), leaves.size())
        return 0

    cdef int add_cluster_part(self, vector[int]& leaves, int target, float purity) except -1:
        cdef NodeSummary summary = self.summarize_leaves(leaves.data(), leaves.size())
        cdef float gain = compute_gain(summary.size, summary.certainty, purity)
        if summary.size < 2 or (gain <= 0 and target != NO_TARGET):
            return 0
        cdef float priority = max(gain + GROUP_COST, 0)
        priority += weigh_savings(summary.size, purity, CLUSTER_SAVING_EXPONENT)
        return self.add_part(leaves, target, "cluster", priority)

    cdef int add_pools(self) except -1:
        cdef vector[vector[int]] pools
        cdef vector[int] band, leftovers
        cdef const Distribution* distribution
        cdef NodeSummary summary
        cdef int leaf, target
        pools.resize(len(self.predictions.target_names))
        for leaf in range(<int>self.is_assigned.size()):
            if self.is_assigned[leaf] or self.predictions.members[leaf].empty():
                continue
            distribution = &self.predictions.smoothed[leaf]
            target = get_top_target(distribution)
            if get_top_weight(distribution) >= self.get_min_probability(target):
                pools[target].push_back(leaf)
            else:
                leftovers.push_back(leaf)
        for target in range(<int>pools.size()):
            while not pools[target].empty():
                band.clear()
                self.take_top_band(pools[target], target, band)
                summary = self.summarize_leaves(band.data(), band.size())
                purity = min(summary.certainty / summary.size, 1)
                priority = weigh_savings(summary.size, purity, POOL_SAVING_EXPONENT)
                self.add_part(band, target, "prediction", priority)
        if not leftovers.empty():
            self.add_part(leftovers, NO_TARGET, "nothing", float("-inf"))
        return 0

    cdef float get_min_probability(self, int target) except -1:
        is_trash = target != NO_TARGET and self.predictions.target_names[target] == TRASH
        return MIN_TRASH_PROBABILITY if is_trash else MIN_TARGET_PROBABILITY

    cdef int take_top_band(self, vector[int]& leaves, int target, vector[int]& band) except -1:
        """Move the `leaves` with the highest confidence in `target` to `band`, best first."""
        cdef vector[RankedLeaf] ranked
        for leaf in leaves:
            ranked.push_back(RankedLeaf(-self.predictions.get_confidence(leaf, target), -leaf))
        sort(ranked.begin(), ranked.end())
        leaves.clear()
        for entry in ranked:
            if entry.first <= MIN_CONFIDENCE_RATIO * ranked[0].first:
                band.push_back(-entry.second)
            else:
                leaves.push_back(-entry.second)
        return 0

    cdef int add_part(self, vector[int]& leaves, int target, str basis, float priority) except -1:
        cdef bint has_probabilities = (
            target != NO_TARGET and target not in self.predictions.empty_targets
        )
        messages = []
        probabilities = []
        for leaf in leaves:
            self.is_assigned[leaf] = True
            for message in self.predictions.members[leaf]:
                messages.append(message)
                if has_probabilities:
                    probabilities.append(self.predictions.get_probability(leaf, message, target))
        if not has_probabilities:
            messages.sort(reverse=True)
        name = None if target == NO_TARGET else self.predictions.target_names[target]
        self.parts.append(Part(messages, name, probabilities, basis, priority))
        return 0
