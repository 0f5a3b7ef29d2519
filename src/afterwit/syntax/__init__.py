"""What a source file defines, found by patterns."""
