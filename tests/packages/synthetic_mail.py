"""Seeded mail in several scripts, with enough overlap between folders for ranking to matter."""

from random import Random

from harness.messages import build_message

FOLDERS = ["Налоги", "Büro/Pläne", "旅行", *(f"Project {number}" for number in range(27))]
_ALPHABETS = ["абвгдежзик", "äöüßenrsti", "旅行予約東京空港列車", *["etaoinshrdlu"] * 27]


def generate_mail(count, seed=0):
    """Return `count` pairs of a folder and a raw message."""
    vocabulary_random = Random(0)
    words = [
        ["".join(vocabulary_random.choices(letters, k=6)) for _ in range(200)]
        for letters in _ALPHABETS
    ]
    random = Random(seed)
    pairs = []
    for _ in range(count):
        topic = random.randrange(len(FOLDERS))
        other_topic = random.randrange(len(FOLDERS))
        text = random.choices(words[topic], k=80) + random.choices(words[other_topic], k=60)
        sender = f"p{random.randrange(4)}@d{random.choice([topic, other_topic])}.example"
        body = "\n".join(" ".join(text[start : start + 10]) for start in range(0, len(text), 10))
        pairs.append((FOLDERS[topic], build_message(" ".join(text[78:82]), body, sender=sender)))
    return pairs
