"""Many recordings in one run: finding them, and sharing them among workers."""
