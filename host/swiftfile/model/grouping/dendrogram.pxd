from libcpp.pair cimport pair
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from swiftfile.model.grouping.graph cimport Edge, SimilarityGraph

cdef struct Merge:
    int left
    int right
    float similarity  # the mean over the pairs with one message from each side

cdef cppclass Cluster:
    int parent  # the cluster itself until it is merged, and then one of its ancestors
    int size
    vector[int] sample  # the messages that represent it
    vector[Edge] neighbours  # clusters, the most similar first


cdef class Dendrogram:
    # The nodes are numbered: first the leaves, and then one node for each merge.
    cdef vector[vector[int]] leaves  # the messages of each
    cdef vector[Merge] merges

    cdef SimilarityGraph graph
    cdef vector[Cluster] clusters  # by node
    cdef priority_queue[pair[float, int]] queue  # (similarity to the nearest neighbour, node)

    cdef int add_cluster(self, int size, vector[int]& messages) except -1
    cdef int add_leaf_edges(self, int leaf, vector[int]& leaf_by_message) except -1
    cdef int find_root(self, int node) noexcept
    cdef void estimate_linkages(self, int node, vector[Edge]& edges) noexcept
    cdef int update_neighbours(self, int node) except -1
    cdef int merge_nearest(self, int node) except -1
