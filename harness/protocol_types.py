"""Generates the add-on's protocol types and constants from the host's definitions.

    python -m harness.protocol_types            rewrites the generated files
    python -m harness.protocol_types --check    fails if they are out of date

The output is committed, so that the add-on can be built without this step.
"""

import argparse
import json
import subprocess
import sys
from inspect import cleandoc
from pathlib import Path
from textwrap import wrap
from typing import get_args

from msgspec import inspect, to_builtins

from swiftfile import SURE
from swiftfile.feedback import DEFAULT_POLICY, DEFAULT_THRESHOLD
from swiftfile.mailboxes.roles import GMAIL_ROOT_NAMES
from swiftfile.outcomes import MOST_READ
from swiftfile.service import accounts, folder_policy, protocol
from swiftfile.service.handlers import list_handlers, suggest
from swiftfile.service.rules import matching, offers
from swiftfile.service.rules.protocol import MAX_RULE_DAYS
from swiftfile.store.filing_history import MAX_HISTORY_ENTRIES

ROOT = Path(__file__).parents[1]
TYPES_FILE = ROOT / "extension/background/host/protocol.d.ts"
CONSTANTS_FILE = ROOT / "extension/shared/host-constants.js"

_HEADER = "// Generated from the host by `python -m harness.protocol_types`. Do not edit.\n"

# The name, description and value of each constant that the add-on shares with the host.
_CONSTANTS: list[tuple[str, str, object]] = [
    ("PROTOCOL_VERSION", "The version that `hello` sends.", protocol.PROTOCOL_VERSION),
    ("CONFIDENCE_THRESHOLD", "A suggestion is `confident` from this probability.", SURE),
    (
        "WEAK_OUTCOME_THRESHOLD",
        "Trashing or archiving is `weak` below this probability.",
        suggest.WEAK_OUTCOME_THRESHOLD,
    ),
    (
        "SPECIAL_FOLDER_SCAN_LIMIT",
        "The number of newest messages that are learned from a Trash, an archive or an Inbox.",
        MOST_READ,
    ),
    ("MAX_HISTORY_ENTRIES", "The number of filings in the history.", MAX_HISTORY_ENTRIES),
    ("MAX_TRIAGE_MESSAGES", "The number of messages in one triage.", protocol.MAX_TRIAGE_MESSAGES),
    ("DEFAULT_RULE_DAYS", "The default of a rule's `days`.", offers.DEFAULT_DAYS),
    ("MAX_RULE_DAYS", "The maximum of a rule's `days`.", MAX_RULE_DAYS),
    (
        "RULE_MAX_BACKDATING_DAYS",
        "A rule ignores mail that is dated this long before it was switched on.",
        matching.MAX_BACKDATING_DAYS,
    ),
    ("DEFAULT_FEEDBACK_POLICY", "The default implicit-feedback policy.", DEFAULT_POLICY),
    ("DEFAULT_FEEDBACK_THRESHOLD", "The default event count threshold.", DEFAULT_THRESHOLD),
    (
        "ALWAYS_ALLOWED_ACCOUNT_TYPE",
        "Mail may be filed to an account of this type without a route.",
        accounts.ALWAYS_ALLOWED_ACCOUNT_TYPE,
    ),
    (
        "ON_DISK_ACCOUNT_TYPES",
        "The folders of these accounts are on this computer only.",
        accounts.ON_DISK_ACCOUNT_TYPES,
    ),
    (
        "ROLE_BY_SPECIAL_USE",
        "The role for each of Thunderbird's flags, in order of precedence.",
        folder_policy.ROLE_BY_SPECIAL_USE,
    ),
    (
        "GMAIL_ROOT_NAMES",
        "The names of the parent of Gmail's views, in lower case.",
        GMAIL_ROOT_NAMES,
    ),
    ("POLICY_BY_ROLE", "The folder policy for each role.", folder_policy.POLICY_BY_ROLE),
    (
        "DELETED_FOLDER_POLICY",
        "The policy for a subfolder of a Trash.",
        folder_policy.DELETED_FOLDER_POLICY,
    ),
]


class TypeScriptDeclarations:
    """Converts msgspec types to TypeScript, and collects a declaration for each named type."""

    def __init__(self) -> None:
        self.declarations_by_name: dict[str, str] = {}

    def convert_type(self, info: inspect.Type) -> str:
        match info:
            case inspect.StructType() | inspect.TypedDictType():
                return self._declare_interface(info)
            case inspect.EnumType(cls=enum_class):
                return self.declare_union(enum_class.__name__, [item.value for item in enum_class])
            case inspect.LiteralType(values=values):
                return " | ".join(map(json.dumps, values))
            case inspect.UnionType(types=members):
                return " | ".join(map(self.convert_type, members))
            case inspect.TupleType(item_types=item_types):
                return f"[{', '.join(map(self.convert_type, item_types))}]"
            case inspect.CollectionType(item_type=item_type):
                return f"({self.convert_type(item_type)})[]"
            case inspect.DictType(value_type=value_type):
                return f"Record<string, {self.convert_type(value_type)}>"
            case inspect.StrType():
                return "string"
            case inspect.IntType() | inspect.FloatType():
                return "number"
            case inspect.BoolType():
                return "boolean"
            case inspect.NoneType():
                return "null"
        raise TypeError(f"no TypeScript equivalent for {info}")

    def declare_union(self, name: str, values: list[str]) -> str:
        union = " | ".join(map(json.dumps, values))
        self.declarations_by_name[name] = f"export type {name} = {union};"
        return name

    def _declare_interface(self, info: inspect.StructType | inspect.TypedDictType) -> str:
        name: str = info.cls.__name__
        lines = [_format_comment(info.cls.__doc__), f"export interface {name} {{"]
        for field in info.fields:
            # The host tolerates an incomplete envelope, but the add-on must send every field.
            is_required = field.required or info.cls is protocol.Envelope
            marker = "" if is_required else "?"
            lines.append(f"{field.encode_name}{marker}: {self.convert_type(field.type)};")
        self.declarations_by_name[name] = "\n".join([*lines, "}"])
        return name


def generate_types() -> str:
    signatures: dict[str, tuple[object, object]] = {
        "hello": (protocol.HelloRequest, protocol.HelloReply)
    }
    for request_type, handler in list_handlers().items():
        annotations = handler.__annotations__
        signatures[request_type] = (annotations["request"], annotations["return"])

    declarations = TypeScriptDeclarations()
    declarations.declare_union("FlagKind", list(get_args(protocol.FlagKind)))
    lines = ["/** The request and reply of each request type. */", "export interface Protocol {"]
    for request_type, structs in signatures.items():
        request, reply = (declarations.convert_type(inspect.type_info(cls)) for cls in structs)
        lines.append(f'"{request_type}": {{ request: {request}; reply: {reply} }};')
    protocol_interface = "\n".join([*lines, "}"])
    return "\n\n".join([_HEADER, protocol_interface, *declarations.declarations_by_name.values()])


def generate_constants() -> str:
    statements = [_HEADER]
    for name, description, value in _CONSTANTS:
        literal = json.dumps(to_builtins(value))
        if literal.startswith("{"):
            literal = f"/** @type {{const}} */ ({literal})"
        statements.append(f"{_format_comment(description)}\nexport const {name} = {literal};")
    return "\n\n".join(statements)


def _format_comment(text: str | None) -> str:
    lines = wrap(cleandoc(text or ""), width=93)
    if len(lines) > 1:
        return "\n".join(["/**", *(f" * {line}" for line in lines), " */"])
    return f"/** {lines[0]} */" if lines else ""


def _run_prettier(source: str, file: Path) -> str:
    command: list[str | Path] = [ROOT / "node_modules/.bin/prettier", "--stdin-filepath", file]
    return subprocess.check_output(command, input=source, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate the add-on's protocol types.")
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    arguments = parser.parse_args()
    for file, source in {
        TYPES_FILE: generate_types(),
        CONSTANTS_FILE: generate_constants(),
    }.items():
        expected_text = _run_prettier(source, file)
        if not arguments.check:
            file.write_text(expected_text, encoding="utf-8")
        elif file.read_text(encoding="utf-8") != expected_text:
            sys.exit(f"{file} is out of date: run `python -m harness.protocol_types`")


if __name__ == "__main__":
    main()
