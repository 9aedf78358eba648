"""SD cards and sticks: finding them, knowing them again, and emptying them."""
