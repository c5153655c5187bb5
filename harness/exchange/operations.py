"""Answers EWS SOAP requests from a mailbox. Each operation yields one result for each operand."""

import base64
import email
import email.policy
from collections.abc import Callable, Iterator
from datetime import UTC
from email.message import EmailMessage
from xml.etree.ElementTree import Element, fromstring
from xml.sax.saxutils import escape, quoteattr

from harness.exchange.mailbox import ROOT_FOLDER_ID, Folder, Item, Mailbox

_SCHEMA = "http://schemas.microsoft.com/exchange/services/2006"
# Exchange gives mail without a usable Date header the time of its arrival.
_ARRIVAL_TIME = "2025-01-06T09:00:00Z"


class ErrorCode(str):
    """A result that is an EWS response code, such as "ErrorItemNotFound", instead of XML."""


def build_response(mailbox: Mailbox, request: bytes) -> bytes:
    """Execute the SOAP `request`, and return the SOAP response."""
    [operation] = fromstring(request).iterfind("{*}Body/*")
    name = operation.tag.partition("}")[2]
    if name not in _HANDLERS:
        raise NotImplementedError(f"operation {name!r} is not implemented")
    with mailbox.lock:
        previous_ids = set(mailbox.items)
        results = list(_HANDLERS[name](mailbox, operation))
        if name in ("CopyItem", "CreateItem"):
            if request in mailbox.creation_requests:
                new_ids = mailbox.items.keys() - previous_ids
                mailbox.repeated_items += [mailbox.items[item_id] for item_id in new_ids]
            mailbox.creation_requests.add(request)
    messages = "".join(_format_response_message(name, result) for result in results)
    return (
        '<?xml version="1.0" encoding="utf-8"?>'
        '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header>'
        f'<h:ServerVersionInfo xmlns:h="{_SCHEMA}/types" Version="Exchange2013_SP1"/>'
        "</s:Header><s:Body>"
        f'<m:{name}Response xmlns:m="{_SCHEMA}/messages" xmlns:t="{_SCHEMA}/types">'
        f"<m:ResponseMessages>{messages}</m:ResponseMessages>"
        f"</m:{name}Response></s:Body></s:Envelope>"
        # The email package represents undecodable header bytes as lone surrogates.
    ).encode(errors="replace")


# Formatting


def _format_element(tag: str, content: object) -> str:
    text = str(content).lower() if isinstance(content, bool) else content
    return f"<{tag}>{text}</{tag}>"


def _format_response_message(operation_name: str, result: str) -> str:
    if isinstance(result, ErrorCode):
        response_class = "Error"
        content = _format_element("m:MessageText", result)
        content += _format_element("m:ResponseCode", result)
    else:
        response_class = "Success"
        content = _format_element("m:ResponseCode", "NoError") + result
    tag = f"m:{operation_name}ResponseMessage"
    return f'<{tag} ResponseClass="{response_class}">{content}</{tag}>'


def _format_folder(folder: Folder) -> str:
    parent_id = folder.parent.id if folder.parent else "root"
    return (
        f'<t:Folder><t:FolderId Id="{folder.id}"/><t:ParentFolderId Id="{parent_id}"/>'
        "<t:FolderClass>IPF.Note</t:FolderClass>"
        f"<t:DisplayName>{escape(folder.name)}</t:DisplayName></t:Folder>"
    )


def _format_item(item: Item, properties: str = "") -> str:
    return f'<t:Message><t:ItemId Id="{item.id}"/>{properties}</t:Message>'


def _format_item_list(item: Item, properties: str = "") -> str:
    return _format_element("m:Items", _format_item(item, properties))


def _format_addresses(message: EmailMessage, header_name: str) -> list[str]:
    """Exchange uses the address as the display name if the header has none."""
    return [
        f"<t:Mailbox><t:Name>{escape(address.display_name or address.addr_spec)}</t:Name>"
        f"<t:EmailAddress>{escape(address.addr_spec)}</t:EmailAddress></t:Mailbox>"
        for address in getattr(message[header_name], "addresses", ())
    ]


def _format_properties(item: Item) -> str:
    message = email.message_from_bytes(item.raw, policy=email.policy.default)
    date = getattr(message["Date"], "datetime", None)
    senders = _format_addresses(message, "From") or _format_addresses(message, "Sender")
    flag_status = "Flagged" if r"\Flagged" in item.flags else "NotFlagged"
    headers = "".join(
        f"<t:InternetMessageHeader HeaderName={quoteattr(name)}>{escape(value)}"
        "</t:InternetMessageHeader>"
        for name, value in message.items()
        if value
    )
    properties = {
        "Subject": escape(message.get("Subject", "")),
        "Size": item.estimate_size(),
        "InternetMessageHeaders": headers,
        "DateTimeSent": f"{date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if date else _ARRIVAL_TIME,
        "Flag": _format_element("t:FlagStatus", flag_status),
        "ToRecipients": "".join(_format_addresses(message, "To")),
        "CcRecipients": "".join(_format_addresses(message, "Cc")),
        "From": senders[0] if senders else "",
        "InternetMessageId": escape(message.get("Message-ID", "")),
        "IsRead": r"\Seen" in item.flags,
        "References": escape(message.get("References", "")),
    }
    return "".join(
        _format_element(f"t:{name}", value) for name, value in properties.items() if value != ""
    )


# Operands


def _list_folders(mailbox: Mailbox, operation: Element) -> list[Folder]:
    tags = ("}FolderId", "}DistinguishedFolderId")
    elements = [element for element in operation.iter() if element.tag.endswith(tags)]
    return [mailbox.folders[element.attrib["Id"]] for element in elements]


def _apply_to_items(
    mailbox: Mailbox, parent: Element, action: Callable[[Item], str]
) -> Iterator[str]:
    """Yield the result of `action` for each item id below `parent`, or an error if it is stale."""
    for element in parent.iterfind(".//{*}ItemId"):
        item = mailbox.items.get(element.attrib["Id"])
        yield action(item) if item else ErrorCode("ErrorItemNotFound")


# Operations


def _get_folders(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    for folder in _list_folders(mailbox, operation):
        yield _format_element("m:Folders", _format_folder(folder))


def _create_folder(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    [parent] = _list_folders(mailbox, operation)
    name = operation.findtext(".//{*}DisplayName", "")
    if mailbox.find_child(parent, name):
        yield ErrorCode("ErrorFolderExists")
    else:
        yield _format_element("m:Folders", _format_folder(mailbox.create_folder(parent, name)))


def _sync_folder_hierarchy(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    """Folders are only ever created, so the sync state is the number of known folders."""
    folders = [folder for folder in mailbox.folders.values() if folder.id != ROOT_FOLDER_ID]
    known_count = int(operation.findtext("{*}SyncState") or 0)
    changes = [_format_element("t:Create", _format_folder(each)) for each in folders[known_count:]]
    yield (
        _format_element("m:SyncState", len(folders))
        + _format_element("m:IncludesLastFolderInRange", True)
        + _format_element("m:Changes", "".join(changes))
    )


def _sync_folder_items(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    [folder] = _list_folders(mailbox, operation)
    start = int(operation.findtext("{*}SyncState") or 0)
    end = min(start + int(operation.findtext("{*}MaxChangesReturned", "")), len(folder.changes))
    changes = []
    for change_type, item_id in folder.changes[start:end]:
        content = f'<t:ItemId Id="{item_id}"/>'
        if change_type != "Delete":
            item = mailbox.items.get(item_id)
            if item is None:
                continue
            if change_type == "ReadFlagChange":
                content += _format_element("t:IsRead", r"\Seen" in item.flags)
            else:
                content = _format_item(item)
        changes.append(_format_element(f"t:{change_type}", content))
    yield (
        _format_element("m:SyncState", end)
        + _format_element("m:IncludesLastItemInRange", end == len(folder.changes))
        + _format_element("m:Changes", "".join(changes))
    )


def _get_items(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    includes_content = operation.findtext(".//{*}IncludeMimeContent") == "true"

    def format_result(item: Item) -> str:
        properties = _format_properties(item)
        if includes_content:
            properties += _format_element("t:MimeContent", base64.b64encode(item.raw).decode())
        return _format_item_list(item, properties)

    return _apply_to_items(mailbox, operation, format_result)


def _create_item(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    [folder] = _list_folders(mailbox, operation)
    raw = base64.b64decode(operation.findtext(".//{*}MimeContent", ""))
    flags = [r"\Seen"] if operation.findtext(".//{*}IsRead") == "true" else []
    yield _format_item_list(mailbox.create_item(folder, raw, frozenset(flags)))


def _copy_items(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    [target] = _list_folders(mailbox, operation)
    return _apply_to_items(
        mailbox, operation, lambda item: _format_item_list(mailbox.copy_item(item, target))
    )


def _move_items(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    [target] = _list_folders(mailbox, operation)
    return _apply_to_items(
        mailbox, operation, lambda item: _format_item_list(mailbox.move_item(item, target))
    )


def _delete_items(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    def delete_item(item: Item) -> str:
        if operation.get("DeleteType") == "MoveToDeletedItems":
            mailbox.move_item(item, mailbox.folders["deleteditems"])
        else:
            mailbox.delete_item(item)
        return ""

    return _apply_to_items(mailbox, operation, delete_item)


def _update_items(mailbox: Mailbox, operation: Element) -> Iterator[str]:
    for change in operation.iterfind(".//{*}ItemChange"):

        def update_item(item: Item, change: Element = change) -> str:
            if is_read := change.findtext(".//{*}IsRead"):
                mailbox.set_flag(item, r"\Seen", is_read == "true")
            if flag_status := change.findtext(".//{*}FlagStatus"):
                mailbox.set_flag(item, r"\Flagged", flag_status == "Flagged")
            conflicts = _format_element("m:ConflictResults", _format_element("t:Count", 0))
            return _format_item_list(item) + conflicts

        yield from _apply_to_items(mailbox, change, update_item)


_HANDLERS: dict[str, Callable[[Mailbox, Element], Iterator[str]]] = {
    "CopyItem": _copy_items,
    "CreateFolder": _create_folder,
    "CreateItem": _create_item,
    "DeleteItem": _delete_items,
    "GetFolder": _get_folders,
    "GetItem": _get_items,
    "MoveItem": _move_items,
    "SyncFolderHierarchy": _sync_folder_hierarchy,
    "SyncFolderItems": _sync_folder_items,
    "UpdateItem": _update_items,
}
