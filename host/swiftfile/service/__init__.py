"""The native-messaging host, which serves the add-on's requests. See docs/protocol.md.

`loop` reads a request, `dispatch` decodes it to a struct of `protocol` and calls a function of
`handlers`, and that works on the `session`.
"""
