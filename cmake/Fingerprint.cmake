# Writes a hash of the files in INPUTS to OUTPUT as the C string SYMBOL.
foreach(input ${INPUTS})
  file(SHA256 ${input} part)
  string(SHA256 hash "${hash}${part}")
endforeach()
file(WRITE ${OUTPUT} "extern const char ${SYMBOL}[];\nconst char ${SYMBOL}[] = \"${hash}\";\n")
