"""The safeguards that belong to no one clip. Each module has `read`, and an `apply` that only tightens."""
