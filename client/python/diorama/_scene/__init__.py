"""The methods of `Scene`, one subject to a file."""
