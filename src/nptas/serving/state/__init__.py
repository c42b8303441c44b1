"""A server's state is a snapshot and the journal entries after it, applied in order."""
