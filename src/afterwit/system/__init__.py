"""What any program needs: files, locks, git, processes and errors."""

# Hooks do nothing while this variable is set, so no work of ours can set off more of itself.
NESTED = "AFTERWIT_NESTED"
