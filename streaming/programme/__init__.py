"""What airs next, and an operator's controls over that."""
