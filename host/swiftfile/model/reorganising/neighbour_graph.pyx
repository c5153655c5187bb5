# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Approximate nearest neighbours among all filed messages, earlier and later ones alike.

Input: each message's TF-IDF terms, in date order. Output: one message's cosine similarities.

A term links a message only to the WINDOW_RADIUS previous and next messages that have it. So the
cost of a message does not grow with the mailbox, and a common term favours mail of the same period.
"""

cimport cython
from cython.operator cimport dereference
from libc.math cimport sqrtf
from libcpp.algorithm cimport nth_element
from libcpp.pair cimport pair

from swiftfile.model.features.index cimport prefetch
from swiftfile.model.text.term cimport *

cdef enum:
    WINDOW_RADIUS = 8
    # Of a message's terms, those with the largest coordinates are indexed.
    MAX_INDEXED_TERMS = 96

# Each kind's share of the squared norm of the text or of the people. A message can lack kinds.
cdef float[<int>KIND_COUNT] KIND_WEIGHTS = [
    {
        WORD: 0.65,
        SUBJECT: 0.25,
        TOPIC: 0.1,
        THREAD: 0.3,
        PERSON: 0.5,
        SENDER: 0.25,
        DOMAIN: 0.1,
        PARTICIPANT_SET: 0.15,
        LIST: 0.3,
    }.get(kind, 0)
    for kind in range(<int>KIND_COUNT)
]


cdef inline bint is_text(int kind) noexcept nogil:
    return kind == WORD or kind == SUBJECT or kind == TOPIC or kind == THREAD


@cython.final
cdef class NeighbourGraph:
    cdef int add(self, vector[Match]& matches) except -1:
        """Add the next message. `matches` are from an index that contains it."""
        cdef int message_index = self.message_terms.size(), term_index
        cdef vector[pair[float, int]] selected  # (negated squared coordinate, index in `matches`)
        cdef float[2] squared_norms = [1e-9, 1e-9]
        cdef const Match* match
        cdef float weight
        cdef size_t i
        for i in range(matches.size()):
            match = &matches[i]
            weight = KIND_WEIGHTS[match.term.kind] * match.norm_share
            # A message's own id is unique, and says nothing about its similarity to others.
            if match.term.kind != THREAD or match.message_count > 1:
                squared_norms[is_text(match.term.kind)] += weight
            if weight and match.message_count > 1:
                selected.push_back(pair[float, int](-weight, i))
        if selected.size() > MAX_INDEXED_TERMS:
            nth_element(selected.begin(), selected.begin() + MAX_INDEXED_TERMS, selected.end())
            selected.resize(MAX_INDEXED_TERMS)

        self.message_terms.resize(message_index + 1)
        cdef vector[TermReference]* references = &self.message_terms[message_index]
        cdef vector[Occurrence]* occurrences
        references.reserve(selected.size())
        self.neighbour_indexes.push_back(-1)
        # These are separate loops, so that the cache misses of different terms overlap.
        for term in selected:
            match = &matches[term.second]
            inserted = self.term_indexes.insert(
                pair[uint32_t, int](match.term.hash, self.term_indexes.size())
            )
            term_index = dereference(inserted.first).second
            self.occurrences.resize(self.term_indexes.size())
            prefetch(&self.occurrences[term_index])
            references.push_back(TermReference(term_index, 0, match.term.kind))
        for i in range(selected.size()):
            occurrences = &self.occurrences[references.at(i).term_index]
            references.at(i).position = occurrences.size()
            prefetch(occurrences.data() + occurrences.size())
        for i in range(selected.size()):
            weight = -selected[i].first / squared_norms[is_text(references.at(i).kind)]
            occurrences = &self.occurrences[references.at(i).term_index]
            occurrences.push_back(Occurrence(message_index, sqrtf(weight)))
        return 0

    cdef int find_neighbours(self, int message_index) except -1:
        """Set `neighbours` to the other messages that a term links to `message_index`."""
        cdef const Occurrence* occurrences
        cdef Neighbour* neighbour
        cdef int position, end, other_index
        cdef float product
        cdef size_t i
        for i in range(self.neighbours.size()):
            self.neighbour_indexes[self.neighbours[i].message_index] = -1
        self.neighbours.clear()
        for term in self.message_terms[message_index]:
            prefetch(&self.occurrences[term.term_index])
        for term in self.message_terms[message_index]:
            occurrences = self.occurrences[term.term_index].data()
            prefetch(occurrences + max(0, term.position - WINDOW_RADIUS))
            prefetch(occurrences + term.position)
        for term in self.message_terms[message_index]:
            occurrences = self.occurrences[term.term_index].data()
            end = self.occurrences[term.term_index].size()
            end = min(end, term.position + WINDOW_RADIUS + 1)
            for position in range(max(0, term.position - WINDOW_RADIUS), end):
                other_index = occurrences[position].message_index
                if other_index == message_index:
                    continue
                if self.neighbour_indexes[other_index] < 0:
                    self.neighbours.push_back(Neighbour(other_index, 0, 0, 0))
                    self.neighbour_indexes[other_index] = self.neighbours.size() - 1
                neighbour = &self.neighbours[self.neighbour_indexes[other_index]]
                product = occurrences[position].coordinate * occurrences[term.position].coordinate
                if is_text(term.kind):
                    neighbour.text_similarity += product
                else:
                    neighbour.people_similarity += product
                if term.kind == SENDER:
                    neighbour.sender_similarity = 1
        return 0
