"""Pure rules: spans, the two timelines, and the plan that turns evidence into an edit list."""
