"""The parts of test_network_random.py: accounts, mail, the driver and its checks."""
