"""Takes a contract from Python code, by importing that in a child process."""
