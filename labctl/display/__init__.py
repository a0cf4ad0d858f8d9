"""What every feature shows its results with: text, sheets, figures and progress."""
