"""What happens when a session starts, and when a turn begins and ends."""
