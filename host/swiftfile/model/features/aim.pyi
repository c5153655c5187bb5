from swiftfile.model.features.index import InvertedIndex
from swiftfile.model.text.document import Document

def compute_similarities(index: InvertedIndex, document: Document) -> dict[int, float]: ...
