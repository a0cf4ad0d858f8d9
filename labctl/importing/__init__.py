"""iperf's logs as results: reading them, storing them, and printing their tests."""
