"""How processes and machines share work, and keep at it through errors."""
