# AIM, from Segal and Kephart, "Incremental Learning in SwiftFile". Numbers in parentheses are the
# paper's equations. `InvertedIndex` holds the centroids F(f, w) of (1), and updates them by (7).

from libcpp.vector cimport vector

from swiftfile.model.features.index cimport InvertedIndex, Match


cdef inline double compute_weight_factor(InvertedIndex index, const Match* word) noexcept:
    """Return the factor that turns FF(f, w) into W(f, w) = TF × IDF (5), for any folder f."""
    # TF (3) divides by the word's overall FF, and IDF (4) by the square of its share of folders.
    cdef double folder_count = index.nonempty_label_count, folders_with_word = word.posting_count
    return (
        index.total.word_count * folder_count * folder_count
        / (word.count * folders_with_word * folders_with_word)
    )


cdef inline double compute_sim4(double product_sum, double message_sum, double folder_sum) noexcept:
    """Return Σ F(M, w) W(f, w) / min(Σ F(M, w), Σ W(f, w)) (6), over the words of the message."""
    return product_sum / min(message_sum, folder_sum) if product_sum else 0
