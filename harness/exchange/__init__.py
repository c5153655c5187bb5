"""An Exchange Web Services (EWS) server with the operations that Thunderbird's client uses."""

import re

from harness.exchange.server import ExchangeServer, ExchangeUser

__all__ = ["ExchangeServer", "ExchangeUser", "normalize_subject"]


def normalize_subject(listed_subject: str) -> str:
    """Thunderbird can list a reply that it has moved on Exchange with a second "Re: "."""
    return re.sub("^(Re: )+", "Re: ", listed_subject)
