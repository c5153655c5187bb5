# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""The AIM classifier exactly as published: with every word, in double precision.

Input: an `InvertedIndex` and a `Document`. Output: the similarity SIM4 of each label.
"""

from swiftfile.model.features.index cimport Posting
from swiftfile.model.text.document cimport WORD, Document


def compute_similarities(InvertedIndex index not None, Document document not None):
    """Return {label: SIM4} for each label that has messages."""
    cdef size_t label_count = index.centroids.size(), label, i
    cdef vector[double] product_sums, weight_sums
    cdef vector[Match] matches
    cdef const Match* word
    cdef double factor, count, folder_word_count
    cdef Posting posting
    product_sums.resize(label_count)
    weight_sums.resize(label_count)
    index.match_terms(document, matches)
    for i in range(matches.size()):
        word = &matches[i]
        if word.term.kind == WORD and word.posting_count:
            factor = compute_weight_factor(index, word)
            count = word.term.count
            for posting in word.postings[:word.posting_count]:
                weight_sums[posting.label] += factor * <int>posting.count
                product_sums[posting.label] += count * factor * <int>posting.count
    similarities = {}
    for label in range(label_count):
        if index.centroids[label].message_count:
            # Dividing by the folder's word count turns F into FF (2).
            folder_word_count = max(1, index.centroids[label].word_count)
            similarities[label] = compute_sim4(
                product_sums[label] / folder_word_count,
                document.kind_counts[<int>WORD],
                weight_sums[label] / folder_word_count,
            )
    return similarities
