"""Generates TypeScript declarations of the Manifest V3 API from Thunderbird's own JSON schemas.

The published declarations describe Manifest V2, whose signatures differ. With declarations from
the Thunderbird under test, tsc also reports any use of an API that this version lacks.

Usage: python -m harness.api_types OUTPUT_FILE
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from harness.locations import find_thunderbird_binary

Schema = dict[str, Any]

_MANIFEST_VERSION = 3
# Thunderbird replaces the toolkit's browser_action and theme schemas with its own.
_SCHEMA_FILE = re.compile(
    r"(extensions/schemas/(?!browser_action|theme|test)|messenger/schemas/).+json$"
)
_LINE_COMMENT = re.compile(r"(?m)^\s*//.*$")
_PRIMITIVE_TYPES = {
    "boolean": "boolean",
    "integer": "number",
    "null": "null",
    "number": "number",
    "string": "string",
}
_PRELUDE = """
interface WebExtEvent<Listener> {
  addListener(listener: Listener, ...extra: any[]): void;
  removeListener(listener: Listener): void;
  hasListener(listener: Listener): boolean;
}
import browser = messenger;
"""


def _is_supported(schema: Schema) -> bool:
    min_version = schema.get("min_manifest_version", _MANIFEST_VERSION)
    max_version = schema.get("max_manifest_version", _MANIFEST_VERSION)
    return min_version <= _MANIFEST_VERSION <= max_version and not schema.get("unsupported")


def _get_supported(schema: Schema, key: str) -> list[Schema]:
    """Return the items of the list `schema[key]` that exist in Manifest V3."""
    return [item for item in schema.get(key, []) if _is_supported(item)]


def _format_type(schema: Schema) -> str:
    if reference := schema.get("$ref"):
        return "WebExtEvent<(...args: any[]) => any>" if reference == "events.Event" else reference
    if "choices" in schema:
        choices = [f"({_format_type(choice)})" for choice in _get_supported(schema, "choices")]
        return " | ".join(choices) or "never"
    if "enum" in schema:
        values = [value["name"] if isinstance(value, dict) else value for value in schema["enum"]]
        return " | ".join(map(json.dumps, values)) or "string"
    match schema.get("type", "any"):
        case "array":
            return f"Array<{_format_type(schema.get('items', {}))}>"
        case "function" if "parameters" in schema:
            return _format_callback_type(schema)
        case "function":
            return "Function"
        case "object":
            return _format_object_type(schema)
        case type_name:
            return _PRIMITIVE_TYPES.get(type_name, "any")


def _format_object_type(schema: Schema) -> str:
    if "isInstanceOf" in schema:
        return f"globalThis.{schema['isInstanceOf']}"
    members = []
    for name, value in schema.get("properties", {}).items():
        if _is_supported(value):
            optional_marker = "?" if value.get("optional") else ""
            members.append(f"{json.dumps(name)}{optional_marker}: {_format_type(value)}")
    for function in _get_supported(schema, "functions"):
        members += _format_signatures(function, function["name"])
    for event in _get_supported(schema, "events"):
        members.append(f"{event['name']}: {_format_event_type(event)}")
    if not members and "$import" not in schema:
        value_schema = schema.get("additionalProperties")
        value_type = _format_type(value_schema) if isinstance(value_schema, dict) else "any"
        members.append(f"[key: string]: {value_type}")
    object_type = f"{{ {'; '.join(members)} }}"
    return f"{object_type} & {schema['$import']}" if "$import" in schema else object_type


def _format_parameters(parameters: list[Schema]) -> str:
    declarations = []
    for index, parameter in enumerate(parameters):
        # TypeScript allows an optional parameter only if all that follow it are optional too.
        is_optional = all(other.get("optional") for other in parameters[index:])
        name = f"_{parameter.get('name', index)}{'?' if is_optional else ''}"
        declarations.append(f"{name}: {_format_type(parameter)}")
    return ", ".join(declarations)


def _format_callback_type(function: Schema) -> str:
    return f"({_format_parameters(_get_supported(function, 'parameters'))}) => any"


def _format_event_type(event: Schema) -> str:
    return f"WebExtEvent<{_format_callback_type(event)}>"


def _format_signatures(function: Schema, name: str) -> list[str]:
    """Return the overloads of `function`. An asynchronous one returns a promise."""
    parameters = _get_supported(function, "parameters")
    return_type = _format_type(function["returns"]) if "returns" in function else "void"
    # "async" is true, or the name of the callback parameter that describes the result.
    if callback_name := function.get("async"):
        result_type = "any"
        for parameter in parameters:
            if parameter.get("name") == callback_name:
                results = _get_supported(parameter, "parameters")
                result_type = _format_type(results[0]) if results else "void"
                parameters.remove(parameter)
                break
        return_type = f"Promise<{result_type}>"
    overloads = [parameters]
    # Unlike JavaScript, this API allows omitting an optional first argument.
    if len(parameters) > 1 and parameters[0].get("optional"):
        overloads.append(parameters[1:])
    return [f"{name}({_format_parameters(overload)}): {return_type}" for overload in overloads]


def _format_namespace_members(namespace: Schema) -> list[str]:
    lines = []
    for type_schema in _get_supported(namespace, "types"):
        if "id" in type_schema:
            lines.append(f"export type {type_schema['id']} = {_format_type(type_schema)};")
    for function in _get_supported(namespace, "functions"):
        # Exporting under an alias allows names that are reserved words, such as `delete`.
        name = function["name"]
        for signature in _format_signatures(function, f"_{name}"):
            lines.append(f"function {signature};")
        lines.append(f"export {{ _{name} as {name} }};")
    for event in _get_supported(namespace, "events"):
        lines.append(f"export const {event['name']}: {_format_event_type(event)};")
    for name, schema in namespace.get("properties", {}).items():
        property_type = json.dumps(schema["value"]) if "value" in schema else _format_type(schema)
        lines.append(f"export const {name}: {property_type};")
    return lines


def _read_schemas(archive_path: Path) -> dict[str, list[Schema]]:
    """Return the schemas by namespace. Several files can contribute to one namespace."""
    schemas_by_namespace = defaultdict(list)
    with ZipFile(archive_path) as archive:
        for file_name in filter(_SCHEMA_FILE.search, archive.namelist()):
            text = _LINE_COMMENT.sub("", archive.read(file_name).decode())
            for schema in json.loads(text):
                schemas_by_namespace[schema["namespace"]].append(schema)
    return schemas_by_namespace


def generate_declarations(archive_path: Path) -> str:
    """Return the declarations for the schemas in `archive_path`, which is Thunderbird's omni.ja."""
    schemas_by_namespace = _read_schemas(archive_path)
    blocks = [_PRELUDE]
    for name, schemas in schemas_by_namespace.items():
        for schema in filter(_is_supported, schemas):
            lines = _format_namespace_members(schema)
            for imported_schema in schemas_by_namespace.get(schema.get("$import", ""), []):
                lines += _format_namespace_members(imported_schema)
            body = "\n  ".join(lines)
            blocks.append(f"declare namespace messenger.{name} {{\n  {body}\n}}")
    return "\n".join(blocks)


if __name__ == "__main__":
    output_file = Path(sys.argv[1])
    output_file.parent.mkdir(parents=True, exist_ok=True)
    output_file.write_text(generate_declarations(find_thunderbird_binary().with_name("omni.ja")))
