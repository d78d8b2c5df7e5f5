"""The shipped model files, installed as `cpgfind.models`."""
