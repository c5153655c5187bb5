"""The key of a message's envelope in Thunderbird equals the key of its raw bytes."""

from swiftfile.mail.envelope import compute_envelope_key
from swiftfile.mail.parser import parse_message

SUBJECTS = [
    b"Plain",
    b"RE: Re[2]: re:  folded\r\n\tover lines ",
    b"=?utf-8?q?Re:_caf=C3?=\r\n =?utf-8?q?=A9?=",
    b"Fwd: Re: =?iso-2022-jp?b?GyRCMnE1RBsoQg==?=",
    "Счёт 📧".encode(),
    b"",
]
SENDERS = [
    b'"Lee, Ann <x>" <Ann@Example.org>',
    b"ann@example.org (Ann Lee)",
    b"=?utf-8?q?L=C3=A9e=2C_Ann?= <ann@example.org>",
    b"Ann <ann@example.org>, Bo <bo@example.org>",
]
DATES = [
    b"Wed, 1 Jan 2020 11:00:00 +0100 (CET)",
    b"1 Jan 20 05:00:09 EST",
    b"Thu, 2 Jul 2020 1:02:03 GMT",
]
RAW_MESSAGES = [
    b"Message-ID: <%d@Example.org>\r\nSubject: %s\r\nFrom: %s\r\nDate: %s\r\n\r\nText\r\n"
    % (index, SUBJECTS[index % 6], SENDERS[index % 4], DATES[index % 3])
    for index in range(12)
]


def test_envelope_and_raw_keys_agree(launch):
    thunderbird = launch(local={"Inbox": RAW_MESSAGES}, host=None)
    mails = thunderbird.background.run_script(
        """
        const { readMail } = await import("/background/mailbox/messages.js");
        const { messages: headers } = await messenger.messages.list(folderId);
        return Promise.all(headers.map((header) => readMail(header)));
        """,
        folderId=thunderbird.get_folder_id("Inbox"),
    )
    assert len(mails) == len(RAW_MESSAGES)
    keys = [compute_envelope_key(mail["envelope"]) for mail in mails]
    for mail, key in zip(mails, keys, strict=True):
        assert key == parse_message(mail["raw"].encode("latin-1")).key, mail
    assert set(keys) == {parse_message(raw).key for raw in RAW_MESSAGES}
