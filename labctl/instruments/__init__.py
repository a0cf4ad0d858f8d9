"""What watches a trial, a file an instrument: its commands, and its output's parser."""
