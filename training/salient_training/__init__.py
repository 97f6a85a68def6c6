"""Trains the network of salient's `fused` method and writes its weights file."""
