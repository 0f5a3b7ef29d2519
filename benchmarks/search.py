"""Every figure of recall, conflicts and code search.

It takes about half an hour, a third of it for 100,000 vectors.

Usage: python benchmarks/search.py [LOCOMO_FOLDER]
"""

import sys
from pathlib import Path

import code_search
import peers
import recall_quality
import recall_speed
from bench import describe

if __name__ == "__main__":
    peers.install()
    print(f"{describe()}\n")
    recall_quality.main(Path(sys.argv[1]) if sys.argv[1:] else None)
    print()
    recall_speed.main([1000, 10_000, 100_000])
    print()
    code_search.main()
