"""The server: `state` keeps the clicks safe and the model current, and `web` speaks HTTP."""
