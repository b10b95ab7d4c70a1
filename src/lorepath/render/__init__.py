"""Answers as text and drawings, shared by the fronts."""
