"""What set-up finds on a machine that has a past, and what it suggests doing first."""
