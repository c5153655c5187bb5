"""A made-up Inbox of newsletters, mailing lists, receipts and personal mail."""

from random import Random

from swiftfile.mail.message import Message

USER = "me@home.example"
SHOPS = ("kite", "lamp", "boot", "seed", "book", "tea")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def make_words(seed, count):
    random = Random(seed)
    return " ".join("".join(random.choices(_SYLLABLES, k=3)) for _ in range(count))


def make_mail(series, number, sender, subject, **fields):
    """Return the message `number` of `series`. Unless it is given, its body is random."""
    message_id = f"{series}.{number}@mail.example"
    random = Random(message_id)
    message = Message(
        key=random.getrandbits(63),
        date=1_700_000_000 + 86_400 * number + random.randrange(86_400),
        sender=sender,
        to=USER,
        subject=subject,
        body=make_words(f"body {message_id}", 40),
        message_id=message_id,
    )
    return message._replace(**fields)


def make_newsletter(count, sender="Garden Weekly <news@garden.example>"):
    return [make_mail(sender, n, sender, make_words(f"{sender}{n}", 4)) for n in range(count)]


def make_list_mail(name, count):
    """Return threads of three messages, which have a List-Id and no tag in their subjects."""
    return [
        make_mail(
            name,
            n,
            f"member{n % 11}@{name}-{n % 11}.example",
            ("Re: " if n % 3 else "") + make_words(f"{name}{n // 3}", 4),
            to=f"{name}@lists.example",
            list_id=f"{name}.lists.example",
            references=(f"{name}.{n - n % 3}@mail.example",) if n % 3 else (),
        )
        for n in range(count)
    ]


def make_receipts(count, subject="Your receipt for order {}"):
    """Each is from another sender."""
    return [
        make_mail(
            "receipt",
            7 * n,
            f"{make_words(n, 1)}@{SHOPS[n % len(SHOPS)]}{n}.example",
            subject.format(1000 + n),
            body=f"Total paid by card, with tax and shipping. {make_words(f'item{n}', 4)}",
        )
        for n in range(count)
    ]


def make_unrelated_mail(count):
    return [
        make_mail("other", n, f"{make_words(f'a{n}', 1)}@host{n}.example", make_words(f"s{n}", 4))
        for n in range(count)
    ]


def strip_to_envelope(message):
    return message._replace(body="", list_id="", references=())


def make_protocol_envelope(message):
    return {
        "messageId": message.message_id,
        "date": message.date,
        "author": message.sender,
        "subject": message.subject,
        "to": [message.to],
    }
