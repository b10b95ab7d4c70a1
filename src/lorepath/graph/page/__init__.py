"""What the web page asks of a graph besides its public methods."""
