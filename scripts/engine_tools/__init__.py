"""Real graph servers for the tests: the code behind `scripts/engines`. Linux only."""
