"""What each column of the results holds. docs/reference/columns.md is made from this."""
