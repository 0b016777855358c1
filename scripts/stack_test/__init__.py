"""`make stack-test`: the compose file on a real Docker Engine. docs/development.md describes it."""
