"""Microphones that are not on one clock: several recorders, or devices joined into one.

A channel's lag is how much later a sound comes on it than on the first microphone's clock, in
samples. Its drift is how fast that lag grows, so a clock that runs fast has a positive drift.
"""
