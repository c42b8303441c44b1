"""Next-click recommendations for anonymous sessions."""
