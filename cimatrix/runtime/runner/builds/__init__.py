"""Making a build, and handing it to a row."""
