"""Runs SwiftFile in Thunderbird on a temporary profile, as a demonstration."""
