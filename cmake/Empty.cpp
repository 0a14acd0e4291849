// CMake needs a source file for a library that only carries headers.
