"""Runs the experiments of both papers on a mailbox, with the product's own models and policies.

`corpus` prepares the messages. `folders`, `inbox` and `tags` run the experiments. `tables`,
`charts` and `report` format the results. The field names of the result dataclasses are the keys of
`swiftfile evaluate --json`, which docs/evaluate.md documents, so they must not change.
"""
