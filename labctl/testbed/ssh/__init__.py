"""Real hosts, driven through Paramiko."""
