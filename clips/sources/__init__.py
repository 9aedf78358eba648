"""Where footage comes from. Every source ends in the one intake."""
