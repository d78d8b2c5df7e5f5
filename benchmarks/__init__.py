"""Scripts that measure cpgfind. The Makefile runs them."""
