"""Make new config lines without end, and run them. docs/fuzzing.md says how to use it."""
