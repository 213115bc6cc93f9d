"""The builds that follow from the rows."""
