"""The parser service: dependency edges."""
