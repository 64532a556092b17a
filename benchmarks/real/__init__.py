"""Real recordings of real people in real rooms, and the figures that a separation earns."""
