"""Resource limits for parsing one message. Input beyond a limit is ignored; see docs/limits.md."""

MAX_MESSAGE_BYTES = 32 * 1024 * 1024
MAX_LINES = 500_000
MAX_BOUNDARIES = 2_000
"""Lines that start with "--", as MIME boundaries do."""
MAX_MULTIPART_DEPTH = 32
MAX_HEADER_CHARS = 16_384
MAX_HEADER_OCCURRENCES = 100
"""Occurrences of one header name in one message."""
MAX_PARAMETERS = 32
"""Parameters of one header, such as `charset` and `filename`."""
MAX_PARAMETER_CHARS = 2_048
"""Total length of the parameters of one header."""
MAX_REFERENCES = 64
MAX_RECEIVERS = 8
"""Delivered-To, X-Original-To and Envelope-To headers."""
MAX_ATTACHMENTS = 100
MAX_ATTACHMENT_NAME_CHARS = 255
MAX_TEXT_BYTES = 1024 * 1024
"""Total size of all text parts, before decoding."""
MAX_EMBEDDED_MESSAGE_DEPTH = 4
"""Nesting depth of message/rfc822 parts."""
MAX_EMBEDDED_MESSAGE_BYTES = 4 * 1024 * 1024
"""Total size of all message/rfc822 parts."""
MAX_BODY_CHARS = 65_536
MAX_HTML_PARTS = 8
MAX_HTML_TAGS = 8_000
"""Tags in one HTML part."""
