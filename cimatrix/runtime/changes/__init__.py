"""Running only what a change needs: which files changed, and which suites and rows follow from that."""
