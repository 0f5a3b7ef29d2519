"""What an agent is told unasked, at a prompt or at a file. A hook or its server works that out."""
