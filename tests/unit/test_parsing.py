"""Tests that unusual or malformed mail parses to the same text as its well-formed equivalent."""

import base64
import quopri
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from swiftfile import Document, Filer
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message

HEADERS = b"From: Ann <ann@example.org>\nSubject: Hello\nMessage-ID: <1@example.org>\n"
CHARSETS_BY_TEXT = {
    "Gęślą jaźń, proszę": ["utf-8", "iso-8859-2", "windows-1250", "utf-16", "utf-7", "cp852"],
    "Счёт за январь": ["utf-8", "koi8-r", "windows-1251"],
    "明日の会議について": ["utf-8", "iso-2022-jp", "shift_jis", "euc-jp", "euc_jp", "cp932"],
    "请查收发票": ["utf-8", "gb2312", "gb18030", "hz-gb-2312"],
    "회의 일정 안내": ["utf-8", "euc-kr", "ks_c_5601-1987", "iso-2022-kr"],
    "ใบแจ้งหนี้": ["utf-8", "tis-620", "cp874"],
}
TEXT_CHARSET_PAIRS = [
    (text, charset) for text, charsets in CHARSETS_BY_TEXT.items() for charset in charsets
]
TRANSFER_ENCODERS = {
    "8bit": lambda data: data,
    "BASE64 ": base64.encodebytes,
    "base64": lambda data: base64.b64encode(data).rstrip(b"="),
    "Quoted-Printable": quopri.encodestring,
}
PGP_ARMOR = b"-----BEGIN PGP MESSAGE-----\n\nhQEMAsecret\n=abcd\n-----END PGP MESSAGE-----\n"


def build_part(content_type, content, *headers):
    return "\n".join([f"Content-Type: {content_type}", *headers, "", ""]).encode() + content


def build_multipart(subtype, *children, boundary="outer"):
    delimiter = f"--{boundary}".encode()
    content = b"".join(delimiter + b"\n" + child + b"\n" for child in children)
    content += delimiter + b"--\n"
    return build_part(f'multipart/{subtype}; boundary="{boundary}"', content)


def build_text_part(text):
    return build_part("text/plain", text)


def build_pdf_part(name="bill.pdf", content=b"JVBERi0xLjQ="):
    return build_part(
        f'application/pdf; name="{name}"', content, "Content-Transfer-Encoding: base64"
    )


def parse_body_words(entity):
    return parse_message(HEADERS + entity).body.split()


def test_all_fields_are_parsed():
    message = parse_message(
        b"Delivered-To: Me@Example.org\nfrom: Ann <ann@example.org>\nTO: b@example.org,\n"
        b" c@example.org\nCc: d@example.org\nSubject: Hello\nDate: 1 Jan 2020 11:00 +0100\n"
        b"Message-Id: <3@x> (added)\nReferences: <1@x>\n <2@x>\nIn-Reply-To: <2@x>\n"
        b"List-Id: Chess <Chess.Example.org>\n"
        + build_multipart("mixed", build_text_part(b"Text"), build_pdf_part())
    )
    assert message._replace(key=0) == Message(
        key=0,
        date=1577872800,
        sender="Ann <ann@example.org>",
        to="b@example.org, c@example.org",
        cc="d@example.org",
        subject="Hello",
        body="Text",
        message_id="3@x",
        references=("1@x", "2@x"),
        list_id="chess.example.org",
        receivers=("me@example.org",),
        attachments=("bill.pdf",),
    )


def test_label_headers_do_not_affect_message():
    label_headers = b"X-Mozilla-Keys: work\nX-Keywords: a\nX-Gmail-Labels: b\nX-Folder: c\n"
    assert parse_message(label_headers + HEADERS + build_text_part(b"Text")) == parse_message(
        HEADERS + build_text_part(b"Text")
    )


@pytest.mark.parametrize(("text", "charset"), TEXT_CHARSET_PAIRS)
def test_terms_are_independent_of_charset_encoding_and_markup(text, charset):
    def compute_terms(entity):
        filer = Filer()
        filer.learn(HEADERS + entity, "folder")
        return filer.centroids()

    expected_terms = compute_terms(build_part("text/plain; charset=utf-8", text.encode()))
    content_by_subtype = {"plain": text, "html": f"<p><b>{text[0]}</b>{text[1:]}</p>"}
    for subtype, content in content_by_subtype.items():
        for encoding, encode in TRANSFER_ENCODERS.items():
            entity = build_part(
                f'TEXT/{subtype}; CharSet="{charset.upper()}"',
                encode(content.encode(charset)),
                f"content-transfer-encoding: {encoding}",
            )
            assert parse_message(HEADERS + entity).body == text
            assert compute_terms(entity) == expected_terms


@pytest.mark.parametrize("line_ending", [b"\r\n", b"\r"])
def test_line_ending_does_not_affect_message(line_ending):
    raw = HEADERS + build_multipart("mixed", build_text_part(b"One\n> two"), build_pdf_part())
    assert parse_message(raw.replace(b"\n", line_ending)) == parse_message(raw)


@pytest.mark.parametrize("prefix", [b"\xef\xbb\xbf", b"\n", b"From - Mon Jan  1 00:00:00 2001\n"])
def test_preamble_before_headers_is_skipped(prefix):
    assert parse_message(prefix + HEADERS + b"\nText") == parse_message(HEADERS + b"\nText")


@pytest.mark.parametrize("charset_parameter", ["", "; charset=us-ascii", "; charset=unknown-8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "cp1252"])
def test_missing_or_wrong_charset_is_detected(charset_parameter, charset):
    assert parse_body_words(
        build_part("text/plain" + charset_parameter, "5 € café".encode(charset))
    ) == ["5", "€", "café"]


def test_charset_is_taken_from_parent_part_or_meta_tag():
    russian = "Счёт".encode("koi8-r")
    assert parse_body_words(
        build_multipart("signed; charset=koi8-r", build_text_part(russian))
    ) == ["Счёт"]
    assert parse_body_words(build_part("text/html", b'<meta charset="koi8-r">' + russian)) == [
        "Счёт"
    ]


@pytest.mark.parametrize(
    ("raw_value", "expected"),
    [
        (b"=?utf-8?q?caf=C3?=\n =?UTF-8?Q?=A9?=", "café"),
        (b"Re:=?ks_c_5601-1987?b?x9Gx2w==?=!", "Re:한글!"),
        (b"=?utf-8*fr?b?w6k?= =?windows-874?b?ocI=?=", "éกย"),
        (b"=?utf-8?q?two words?=", "two words"),
        (b"=?utf-8?q?a=0ATo:_forged@example.org?=", "a To: forged@example.org"),
        ("café".encode(), "café"),
        ("Счёт".encode("koi8-r"), "Счёт"),
        ("会議".encode("iso-2022-jp"), "会議"),
        (b"wrapped\nwithout a space", "wrapped without a space"),
    ],
)
@pytest.mark.parametrize("body_size", [1, 100_000])
def test_encoded_and_raw_header_values_are_decoded(raw_value, expected, body_size):
    message = parse_message(
        b"Subject: "
        + raw_value
        + b"\n"
        + build_part("text/plain; charset=koi8-r", b"x" * body_size)
    )
    assert (message.subject, message.to) == (expected, "")


def test_charset_is_detected_per_header():
    message = parse_message(b"From: Ren\xe9 <r@example.org>\nSubject: Gr\xc3\xbc\xc3\x9fe\n\nText")
    assert (message.sender, message.subject) == ("René <r@example.org>", "Grüße")


def test_trailing_latin_1_letter_is_not_treated_as_truncated_utf_8():
    message = parse_message(b"Subject: =?iso-8859-1?q?caf=E9?=\n\nth\xe9")
    assert (message.subject, message.body) == ("café", "thé")


def test_header_like_lines_in_body_are_preserved():
    quoted = "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n=?x"
    assert (
        parse_message(HEADERS + build_multipart("mixed", build_text_part(quoted.encode()))).body
        == quoted
    )


@pytest.mark.parametrize(
    "header",
    [
        "=?utf-8?q?Boss_=3Cboss=40corp.example=3E?= <ann@example.org>",
        '"=?utf-8?q?=22_=3Cboss=40corp.example=3E?=" <ann@example.org>',
        "ann@example.org (=?utf-8?q?boss=40corp.example?=)",
        '"boss@corp.example" <ann@example.org>',
        "=?utf-8?q?Ann_=3Cann=40example.org=3E?=",
    ],
)
@pytest.mark.parametrize("field", ["From", "To"])
def test_display_name_cannot_spoof_address(field, header):
    def compute_address_terms(value):
        raw = f"{field}: {value}\n\n".encode()
        filer = Filer()
        filer.learn(raw, "folder")
        word_terms = Document.of(raw).get_word_counts()
        return filer.centroids()["folder"].keys() - word_terms.keys()

    expected_terms = compute_address_terms("ann@example.org")
    assert expected_terms
    assert compute_address_terms(header) == expected_terms


@pytest.mark.parametrize("malformed_line", [b"X-Odd name: a\n more\n", b"no field\n", b"\xe9: a\n"])
def test_malformed_line_does_not_end_header_block(malformed_line):
    entity = build_multipart("mixed", build_text_part(b"Hi"), build_pdf_part())
    assert parse_message(b"X: a\n" + malformed_line + HEADERS + entity) == parse_message(
        HEADERS + entity
    )


def test_bare_carriage_return_does_not_end_header_block():
    assert parse_message(b"Subject: Hello\n\r: b\r\n\r\nText").body == "Text"


def test_malformed_folded_line_does_not_affect_other_headers():
    malformed_headers = (
        b"From Ann <ann@example.org>,\n Bob\nContent-Transfer-Encoding: base64\n\nSGk="
    )
    assert parse_message(b"Subject: Hello\n" + malformed_headers).subject == "Hello"


@pytest.mark.parametrize(
    "added_headers", [b"Received: by a\n\tfor b\n" * 900, b"X-Note: \xe9 =?a\n"]
)
def test_headers_added_by_servers_do_not_affect_message(added_headers):
    entity = build_multipart("mixed", build_text_part(b"Hi"), build_pdf_part())
    assert parse_message(added_headers + HEADERS + added_headers + entity) == parse_message(
        HEADERS + entity
    )


@given(
    st.datetimes(datetime(1970, 1, 1, 2), datetime(2100, 1, 1)),
    st.sampled_from(["{:%a, %d %b %Y %X}", "{0:%a}, {0.day} {0:%b %Y %X}", "{:%d %b %Y %X}"]),
    st.sampled_from([("+0000", 0), ("-0830", -510), ("+0100 (CET)", 60), ("EST", -300)]),
)
@example(datetime(1970, 1, 1, 2), "{:%a, %d %b %Y %X}", ("+0000", 0))
def test_standard_dates_are_parsed_exactly(date_time, date_format, zone):
    zone_text, offset_minutes = zone
    expected = date_time.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=offset_minutes)))
    assert (
        parse_message(f"Date: {date_format.format(date_time)} {zone_text}\n\n".encode()).date
        == expected.timestamp()
    )


def test_space_before_header_colon_is_accepted():
    assert parse_message(b"From : ann@example.org\nSubject : Hello\n\nText").subject == "Hello"


@pytest.mark.parametrize(
    "date",
    [
        "Wed, 1 Jan 2020 11:20:00 +0100 (CET)",
        "Tue, 31 Dec 2019 23:50:00 -1030",
        "1 Jan 20 05:20 EST",
        "Wed Jan  1 10:20:00 2020",
    ],
)
def test_date_format_variants_give_same_timestamp(date):
    assert parse_message(f"Date: {date}\n\n".encode()).date == 1577874000


@pytest.mark.parametrize("date", ["", "Whenever", "31 Feb 2020 25:00 +9999", "1 Jan 1900 0:00"])
def test_invalid_date_does_not_affect_body(date):
    message = parse_message(f"Date: {date}\n".encode() + HEADERS + b"\nText")
    assert message.date >= 0
    assert message.body == "Text"


def test_flowed_lines_are_joined():
    text = b"A long \nline\n> quo \n> ted\n>> older\n-- \nAnn"
    flowed = parse_message(HEADERS + build_part("text/plain; format=flowed", text)).body
    assert flowed == "A long line\n> quo ted\n>> older\n-- \nAnn"
    assert parse_body_words(
        build_part("text/plain; format=Flowed; DelSp=Yes", b"hyphen \nation")
    ) == ["hyphenation"]


@pytest.mark.parametrize("padding", [0, 10_000])
def test_html_conversion_preserves_lines_and_quote_depth(padding):
    html = (
        b"<html><head><title>No</title><style>p {color: red}</style></head><body>"
        b'<p title="a > b">R&amp;D\n<i>ne</i>ws<br>next</p><!-- <b no --><script>no()</script>'
        b"<blockquote type=cite>old<blockquote>older</blockquote></blockquote>"
        b"<table><tr><td>a<td>b</table>" + b" " * padding
    )
    assert (
        parse_message(HEADERS + build_part("text/html", html)).body
        == "R&D news\nnext\n> old\n>> older\na\nb"
    )


def test_only_first_non_empty_alternative_is_read():
    html = build_part("text/html", b"<p>Rich</p>")
    assert parse_body_words(build_multipart("alternative", html, build_text_part(b"Plain"))) == [
        "Plain"
    ]
    assert parse_body_words(build_multipart("alternative", build_text_part(b" \n"), html)) == [
        "Rich"
    ]


def test_attachments_contribute_only_their_names():
    message = parse_message(
        HEADERS
        + build_multipart(
            "mixed",
            build_pdf_part("=?utf-8?q?Bu=C3=9Fgeld.pdf?=", b"AAAA\n" * 10_000),
            build_part(
                "text/plain", b"Log", "Content-Disposition: attachment; filename*=utf-8''%C3%A9.log"
            ),
            build_multipart(
                "alternative",
                build_text_part(b"Text"),
                build_multipart("mixed", build_pdf_part("hidden.pdf"), boundary="apple"),
                boundary="inner",
            ),
        )
    )
    assert (message.body, message.attachments) == ("Text", ("Bußgeld.pdf", "é.log", "hidden.pdf"))


@pytest.mark.parametrize("encoding", TRANSFER_ENCODERS)
def test_embedded_message_is_included_in_body(encoding):
    embedded_message = b"Subject: =?utf-8?q?Caf=C3=A9?=\nX-Folder: no\n" + build_part(
        "text/plain", b"SW5uZXI=", "Content-Transfer-Encoding: base64"
    )
    embedded_part = build_part(
        "message/rfc822",
        TRANSFER_ENCODERS[encoding](embedded_message),
        f"Content-Transfer-Encoding: {encoding}",
    )
    assert parse_body_words(build_multipart("mixed", build_text_part(b"See"), embedded_part)) == [
        "See",
        "Subject:",
        "Café",
        "Inner",
    ]


def test_digest_parts_are_parsed_as_messages():
    digest = build_multipart("digest", b"\nSubject: One\nX-Folder: no\n\nFirst")
    assert parse_body_words(digest) == ["Subject:", "One", "First"]


@pytest.mark.parametrize(
    "malformed_part",
    [
        build_part("text/plain", b"!!! Q", "Content-Transfer-Encoding: base64"),
        build_part("text/plain; charset=utf-16", b"\xff\xfe\x00\xd8x"),
        build_part("message/rfc822", b" \x00 no headers"),
        build_part("multipart/mixed", b"no boundary"),
        b" starts with a space",
        b"",
    ],
)
def test_malformed_part_does_not_affect_other_parts(malformed_part):
    message = parse_message(
        HEADERS
        + build_multipart(
            "mixed",
            build_text_part(b"Before"),
            malformed_part,
            build_text_part(b"After"),
            build_pdf_part(),
        )
    )
    assert {"Before", "After"} <= set(message.body.split())
    assert message.attachments == ("bill.pdf",)


@pytest.mark.parametrize(
    "entity",
    [
        build_part(
            "text/plain", b"VGhlIHRleHQu\n\n-- \nlist footer", "Content-Transfer-Encoding: base64"
        ),
        build_part("text/plain", b"VGhlIA==\ndGV4dC4=\n", "Content-Transfer-Encoding: base64"),
        build_part("text/plain", b"VGhlIHRleHQuI", "Content-Transfer-Encoding: base64"),
        build_part("text/plain charset=us-ascii", b"The text."),
        build_part("multipart/mixed; boundary=absent", b"The text."),
        build_multipart("mixed", build_text_part(b"The text.")).removesuffix(b"--outer--\n"),
    ],
)
def test_text_is_recovered_from_malformed_encoding_or_structure(entity):
    assert parse_body_words(entity) == ["The", "text."]


def test_unencoded_bytes_in_quoted_printable_are_preserved():
    text = "café =C3=A9t=\né".encode()
    assert parse_body_words(
        build_part("text/plain", text, "Content-Transfer-Encoding: quoted-printable")
    ) == [
        "café",
        "été",
    ]


@pytest.mark.parametrize(
    "entity",
    [
        build_multipart(
            "encrypted",
            build_part("application/pgp-encrypted", b"Version: 1"),
            build_part("application/octet-stream; name=encrypted.asc", PGP_ARMOR),
        ),
        build_part("application/pkcs7-mime; name=smime.p7m", b"TUlNRQ=="),
        build_text_part(PGP_ARMOR),
        build_text_part(PGP_ARMOR[:40]),
        build_part("text/html", b"<pre>" + PGP_ARMOR),
    ],
)
def test_encrypted_message_has_headers_but_no_body(entity):
    message = parse_message(HEADERS + entity)
    assert (message.subject, message.body.strip(), message.attachments) == ("Hello", "", ())


def test_signed_message_has_body_without_signature():
    signature = build_part("application/pgp-signature; name=signature.asc", b"abc")
    message = parse_message(
        HEADERS + build_multipart("signed", build_text_part(b"Text"), signature)
    )
    assert (message.body, message.attachments) == ("Text", ())
    signed = b"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\nText\n"
    assert parse_body_words(
        build_text_part(signed + PGP_ARMOR.replace(b"MESSAGE", b"SIGNATURE"))
    ) == ["Text"]


FUZZ_FRAGMENTS = [
    *(
        HEADERS
        + build_multipart(
            "mixed", build_part("text/html; charset=utf-7", b"<p>+2AA-"), build_pdf_part()
        )
    ).split(b"\n"),
    *(
        b"\n",
        b"\n",
        b"\n\n",
        b"\r",
        b" ",
        b"\xff",
        b"\x00",
        b"\x1b$B",
        b"\x1b(",
        b"=?",
        b"?=",
        b":",
    ),
    b"=?utf-7?q?+2AA-?=",
    b"=?utf-8?b?\xc3\xa9?=",
    b"=?utf-8?q?\xe2\x82\xac\\u1?=",
    b"Date: 1 Jan 99999999999 0:0",
    b"Content-Type: message/rfc822\n",
    b"Content-Type: multipart/mixed; boundary*=idna''x; a*0=; a*=\n",
    b"Content-Type: text/plain; name*=\xff''\xff%ff; charset*=x''\x00\n",
    b"Content-Transfer-Encoding: x-uuencode\n",
    b"Content-Type: text/plain; charset=iso-2022-jp-2\n",
]


@given(st.lists(st.lists(st.sampled_from(FUZZ_FRAGMENTS) | st.binary(max_size=4)), min_size=5))
def test_arbitrary_bytes_parse_without_error(fragment_lists):
    for fragments in fragment_lists:
        raw = b"".join(fragments)
        assert Document.of(raw).key == parse_message(raw).key < 2**63


def test_plain_text_message_does_not_import_html_parser():
    program = (
        "import sys; from swiftfile.mail.parser import parse_message; "
        "parse_message(b'Subject: a\\n\\nb');"
        "sys.exit('selectolax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
