"""Moving servers from the hosts' own lists to afterwit's, and back."""
