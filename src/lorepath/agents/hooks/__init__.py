"""`lorepath hook`: memory that arrives unasked, at the events of a coding agent."""
