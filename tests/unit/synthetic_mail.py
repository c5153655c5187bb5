"""Seeded, made-up mail on a few topics."""

from random import Random

from swiftfile import Document
from swiftfile.mail.message import Message


def make_message(topic, serial, **fields):
    """Return a message whose key is `serial`, dated `serial` hours after a fixed start."""
    random = Random(serial)
    topic_words = [f"{topic}{random.randrange(30)}x" for _ in range(12)]
    common_words = [f"w{int(random.paretovariate(0.3))}" for _ in range(40)]
    message = Message(
        key=serial,
        date=1_700_000_000 + 3600 * serial,
        sender=f"p{random.randrange(3)}@{topic}.example",
        to="me@example.org",
        subject=f"{topic_words[0]} {common_words[0]}",
        body=" ".join(topic_words + common_words),
        message_id=f"{serial}@example.org",
    )
    return message._replace(**fields)


def make_mailbox(count, topics=("tax", "chess", "travel", "garden"), first_serial=0):
    """Return `count` pairs of a document and its topic, in date order."""
    random_topics = Random(first_serial).choices(topics, k=count)
    return [
        (Document.of(make_message(topic, serial)), topic)
        for serial, topic in enumerate(random_topics, first_serial)
    ]


def learn_filings(filer, filings):
    """Learn each pair of a message and its folder as an explicit filing, and return `filer`."""
    for mail, folder in filings:
        filer.learn(mail, folder)
    return filer
