# "These" or "those" right before a word in -s, which is nearly always a plural noun: "these dogs".
regex: '(?i)\b(these|those) \w+s\b'
# It misses the irregular plurals.
audit: '\b(these|those) (\w+s|\w*men|children|people|feet|teeth|mice|geese|sheep|fish)\b'
