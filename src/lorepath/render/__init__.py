"""Results as text and drawings, shared by the front ends."""
