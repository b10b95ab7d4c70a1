"""A folder of Markdown notes, a *vault*, read as the tool that wrote it reads it."""
