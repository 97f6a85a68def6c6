"""Trains the motion network on procedural video. It reads no photo and no clip."""
