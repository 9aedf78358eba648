"""The model catalogue, a protocol for each kind of model, and the back ends."""
