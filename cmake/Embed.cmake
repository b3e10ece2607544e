# Writes the bytes of INPUT to OUTPUT as the C string SYMBOL.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(................................................)" "\\1\"\n\"" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "\\\\x\\1" text "${hex}")
file(WRITE ${OUTPUT} "extern const char ${SYMBOL}[];\nconst char ${SYMBOL}[] =\n\"${text}\";\n")
