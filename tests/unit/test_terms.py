"""The tokeniser and the packed form of its terms."""

import hashlib
import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swiftfile import Document, Filer
from swiftfile.errors import StoreDamaged
from swiftfile.mail.message import Message
from swiftfile.model.text.tokenizer import get_words_by_hash


def count_words(body):
    return Document.of(Message(1, body=body)).get_word_counts()


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Tax RETURN", "tax return"),
        ("STRASSE", "straße"),
        ("ΟΔΟΣ", "οδος"),
        ("İSTANBUL IŞIK", "istanbul ışık"),
        (unicodedata.normalize("NFD", "Příliš žluťoučký"), "příliš žluťoučký"),
        ("ﬁle ＴＡＸ ｶﾀｶﾅ", "file tax カタカナ"),
        ("in\u00advoice\u00a0due\u200b", "invoice due"),
        ("請求書を\n送付します", "請求書を送付します"),
        ("café Tax", "CAFÉ tax"),
    ],
)
def test_forms_of_one_text_give_the_same_words(text, clean):
    assert count_words(text) == count_words(clean) != {}


def test_the_key_and_the_terms_that_stores_hold_do_not_change():
    document = Document.of(
        "From: Ann <ann@example.org>\nTo: bob@example.com\nSubject: Re[2]: AW: Größe 会議\n"
        "Date: Wed, 1 Jan 2020 11:00:00 +0100\nMessage-ID: <1@example.org>\n"
        "References: <0@example.org>\nList-Id: <l.example.org>\nDelivered-To: me@example.org\n\n"
        "The size, the SI\xadZE.".encode()
    )
    assert document.key == 8697183933191444747
    assert hashlib.sha256(document.pack()).hexdigest().startswith("e0f11ad0c112dae8")


@pytest.mark.parametrize("text", ["in\xadvoice due", "請求書を送付 due"])
def test_words_are_the_same_at_any_offset(text):
    assert all(count_words("." * offset + text) == count_words(text) for offset in range(600))


def test_threads_do_not_mix_their_messages():
    bodies = [f"é{number} " * 300 + chr(0x4E00 + number) for number in range(400)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_words, bodies)) == list(map(count_words, bodies))


def test_words_keep_their_marks_and_are_counted():
    assert sorted(get_words_by_hash("हिन्दी भाषा, résumé resume").values()) == [
        "resume",
        "résumé",
        "भाषा",
        "हिन्दी",
    ]
    assert sorted(count_words("a b a. A").values()) == [1, 3]


@pytest.mark.parametrize("ranker", ["fused", "aim"])
@pytest.mark.parametrize(
    ("bill", "trip", "query"),
    [
        ("请查收本月的发票和账单", "您的航班和酒店已经预订", "上个月的发票还没有付"),
        ("今月の請求書をお送りします", "ホテルの予約が完了しました", "請求書はまだですか"),
        ("ส่งใบแจ้งหนี้ประจำเดือน", "ยืนยันการจองโรงแรม", "ยังไม่ได้รับใบแจ้งหนี้"),
    ],
)
def test_scripts_without_spaces_are_read(ranker, bill, trip, query):
    filer = Filer(ranker=ranker)
    filer.learn(Message(1, body=bill), "X")
    filer.learn(Message(2, body=trip), "A")
    assert filer.suggest(Message(3, body=query))[0].folder == "X"


def test_an_address_is_the_same_however_it_is_written():
    def get_sender_counts(sender):
        filer = Filer()
        for key in range(3):
            filer.learn(Message(key, sender="ann@example.org", body=f"a{key}"), "Here")
            filer.learn(Message(key + 3, sender=f"x{key}@example.org", body=f"b{key}"), "There")
        reasons = filer.explain(Message(9, sender=sender), "Here")
        address_reasons = [reason for reason in reasons if reason.kind in ("sender", "people")]
        return [(reason.count, reason.total) for reason in address_reasons[:1]]

    assert get_sender_counts("ANN@Example.ORG (Ann)") == [(3, 3)]
    assert get_sender_counts('"other@example.com" <ann@example.org>') == [(3, 3)]
    assert get_sender_counts("joann@example.org") == []


def test_limits_bound_the_terms():
    recipients = ", ".join(f"p{number}@d{number}.example" for number in range(50_000))
    body = " ".join(f"w{number}" for number in range(50_000))
    document = Document.of(Message(1, to=recipients, cc=recipients, subject=body, body=body))
    assert len(document.get_word_counts()) == 2048
    assert len(document) <= 4096
    assert list(count_words("again " * 10_000).values()) == [4095]


def test_a_long_run_of_combining_marks_is_truncated():
    """Normalising the whole run would take quadratic time."""
    assert count_words("a" + "\u0301" * 40_000 + "\u0316" * 40_000) == count_words(
        "a" + "\u0301" * 30
    )


@given(st.text(), st.text(), st.text(), st.integers(0, 300), st.integers(0, 2**63 - 1))
def test_packing_loses_nothing(sender, subject, body, repeats, key):
    document = Document.of(Message(key, -5, sender, subject=subject, body=f"{body} " * repeats))
    copy = pickle.loads(pickle.dumps(document))
    assert (copy.key, copy.date, copy.get_word_counts()) == (key, -5, document.get_word_counts())
    assert copy.pack() == document.pack()


@pytest.mark.parametrize("tail", [b"\1", b"\1\0\0\0\xff\1", b"\0\0\0\0\x10", b"\1\0\0\0\x0f"])
def test_invalid_packed_terms_are_refused(tail):
    with pytest.raises(StoreDamaged):
        Document.unpack(bytes(16) + tail)
