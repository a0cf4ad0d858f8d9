"""One file per tool that runs on a host: its commands and its output's parser."""
