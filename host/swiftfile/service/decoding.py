"""Validates a request's parsed JSON and converts it to a struct."""

from msgspec import ValidationError, convert

from swiftfile.service.protocol import RequestError

MAX_NESTING_DEPTH = 20


def normalize_json(value: object, depth: int = 0) -> object:
    """Return `value` without null fields, and with each lone surrogate replaced by "?".

    JavaScript strings can contain lone surrogates, but neither UTF-8 nor SQLite accepts them.
    """
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    if depth > MAX_NESTING_DEPTH:
        raise RequestError(f"the request is nested more than {MAX_NESTING_DEPTH} levels deep")
    if isinstance(value, list):
        return [normalize_json(element, depth + 1) for element in value]
    if isinstance(value, dict):
        return {
            name: normalize_json(field_value, depth + 1)
            for name, field_value in value.items()
            if field_value is not None and name.isascii()
        }
    return value


def decode_struct[T](struct_type: type[T], fields: object) -> T:
    """Convert `fields`, a result of `normalize_json`, to `struct_type`, or raise RequestError."""
    try:
        return convert(fields, struct_type)
    except ValidationError as error:
        message = str(error)
        # msgspec's other messages quote the invalid value, which can be mail text.
        if not message.startswith(("Expected", "Object missing")):
            json_path = message.rpartition(" - at ")[2]
            message = f"Invalid value - at {json_path}"
        raise RequestError(message) from None
