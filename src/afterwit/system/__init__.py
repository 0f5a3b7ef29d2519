"""What any program needs: files, locks, git, processes and errors."""
