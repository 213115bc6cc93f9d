"""Results, their judgement and the summary."""
