"""Groups unfiled mail, so that one action files many messages. `backlog.py` runs the stages."""
