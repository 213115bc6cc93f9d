"""The commands that run a row or judge one, as a person types them."""
