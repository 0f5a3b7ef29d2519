"""Past sessions of every host, and commit messages: finding, indexing and searching them."""
