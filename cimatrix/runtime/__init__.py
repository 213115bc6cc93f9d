"""What runs in a CI job. It is copied into users' repositories, so it needs only the standard library and packaging."""
