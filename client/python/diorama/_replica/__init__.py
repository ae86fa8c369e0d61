"""The client's copy of a scene. Nothing here does I/O or takes a lock."""
