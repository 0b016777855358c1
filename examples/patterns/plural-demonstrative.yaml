# "These" or "those" right before a word in -s, which is nearly always a plural noun: "these dogs".
regex: '(?i)\b(these|those) \w+s\b'
