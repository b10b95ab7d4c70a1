"""`lorepath hook`: adds relevant memories to a coding agent's context when its hook events fire."""
