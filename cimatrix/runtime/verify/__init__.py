"""What a row wants, against what was found."""
