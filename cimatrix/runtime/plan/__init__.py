"""The plan: rows, their facts and conditions, and the file that holds them."""
