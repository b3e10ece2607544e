set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2") # assertions stay on

add_compile_definitions(_XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64 _DARWIN_C_SOURCE
  HEAPLAPSE_VERSION="${PROJECT_VERSION}")
if(APPLE)
  add_compile_definitions(st_mtim=st_mtimespec st_ctim=st_ctimespec)
endif()
add_compile_options(-fwrapv) # sums of numbers from a file may wrap, but are never undefined
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
  -Wno-missing-field-initializers -Wno-overlength-strings -Wno-format-nonliteral
  $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
if(HEAPLAPSE_WERROR)
  add_compile_options(-Werror)
endif()
if(HEAPLAPSE_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g")
  add_compile_options(-fsanitize=${HEAPLAPSE_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HEAPLAPSE_SANITIZE})
endif()
