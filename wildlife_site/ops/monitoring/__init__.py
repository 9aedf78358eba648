"""Health checks, metrics, totals and reports of trouble."""
