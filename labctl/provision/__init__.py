"""What outlives a trial, through Ansible."""
