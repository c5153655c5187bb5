"""Parses raw message bytes, or an envelope from Thunderbird, into a `Message`.

`parser.parse_message` is the entry point for raw bytes. It builds the MIME tree (`mime`), decodes
the headers (`headers`), extracts the body text (`body`) and computes the message key (`identity`).
`envelope.parse_envelope` is the entry point for messages whose bytes have not been downloaded.
"""
