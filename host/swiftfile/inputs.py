"""The types that the public API accepts as a message, and the conversions between them."""

from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message
from swiftfile.model.text.document import Document

type Mail = bytes | Message | Document


def to_message(mail: bytes | Message) -> Message:
    return mail if isinstance(mail, Message) else parse_message(mail)


def get_message_key(mail_or_key: Mail | int) -> int:
    return mail_or_key if isinstance(mail_or_key, int) else Document.of(mail_or_key).key
