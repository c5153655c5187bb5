"""An in-process client of the host's service, and synthetic mail in the protocol's format."""

from swiftfile.paths import get_profile_store_directory
from swiftfile.service.dispatch import Service
from swiftfile.service.protocol import PROTOCOL_VERSION

PROFILE = "one"
HELLO_REQUEST = {"id": 0, "type": "hello", "protocol": PROTOCOL_VERSION, "profile": PROFILE}


def make_envelope_mail(topic, number=1):
    author = f"{topic}@example.com"
    return {"envelope": {"messageId": f"{topic}{number}", "author": author, "subject": topic}}


def make_full_mail(topic, number=1):
    raw = f"From: {topic}@example.com\nSubject: {topic}\n\nAll about {topic}."
    return make_envelope_mail(topic, number) | {"raw": raw}


def strip_body(mail):
    return {"envelope": mail["envelope"]}


def make_training_reply(missing_body_indexes=(), changed_count=0):
    return {"missingBodyIndexes": list(missing_body_indexes), "changedCount": changed_count}


class ServiceClient:
    def __init__(self):
        self._service = Service()
        self.store_directory = get_profile_store_directory(PROFILE)

    def __enter__(self):
        assert self.open_store() is None
        return self

    def __exit__(self, *exception_info):
        self.close()

    def open_store(self):
        """Send `hello`, which restarts the session. Return its error code, or None."""
        return self._service.handle_request(HELLO_REQUEST).get("error", {}).get("code")

    def close(self):
        self._service.close()

    def send(self, request_type, /, **fields):
        """Return the whole reply, with its `result` or `error`."""
        return self._service.handle_request({"id": 7, "type": request_type, **fields})

    def request(self, request_type, /, **fields):
        """Return the result of a request that must succeed."""
        reply = self.send(request_type, **fields)
        assert "error" not in reply, reply
        return reply["result"]

    def get_error_code(self, request_type, /, **fields):
        return self.send(request_type, **fields)["error"]["code"]

    def update_messages(self, mails, source=None, target=None, chosen=False, **fields):
        mails = [mail | {"chosen": chosen} for mail in mails]
        return self.request("sync.update", mails=mails, to=target, **{"from": source}, **fields)

    def get_folder_counts(self):
        return dict(self.request("folders.counts")["counts"])

    def suggest_folders(self, mail, **fields):
        any_account = "sourceAccounts" not in fields
        result = self.request("suggest.together", mails=[mail], anyAccount=any_account, **fields)
        return [suggestion["folder"] for suggestion in result["suggestions"]]

    def add_tag(self, mail, tag):
        fields = {"kind": "tag-added", "tag": tag, "shown": [tag]}
        self.request("reading.event", deliveryId=tag, mail=mail, **fields)
