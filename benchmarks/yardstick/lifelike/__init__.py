"""Scenes like real life: short turns, moving heads, and the small arrays that people buy."""
