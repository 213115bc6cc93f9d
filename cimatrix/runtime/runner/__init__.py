"""Running one row, stage by stage."""
