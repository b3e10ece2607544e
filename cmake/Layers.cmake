# add_layer(NAME [USES layer...] [LIBRARIES library...])
#
# Makes a static library of the folder NAME. It sees the headers of the layers that it uses and no
# others, so an include that goes the wrong way does not compile.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})

  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PUBLIC ${layer_USES} ${layer_LIBRARIES})

  file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    ${name}/*.sql ${name}/*.js ${name}/*.css ${name}/*.html)
  foreach(asset ${assets})
    embed_file(${name} ${asset})
  endforeach()
  if(assets)
    list_assets(${name} ${assets})
  endif()
endfunction()

# Compiles the list of a target's embedded files into it, as base/asset.h describes.
function(list_assets target)
  foreach(path ${ARGN})
    string(MAKE_C_IDENTIFIER asset_${path} symbol)
    string(APPEND declarations "extern const char ${symbol}[];\n")
    string(APPEND rows "    {\"${path}\", ${symbol}},\n")
  endforeach()
  set(output ${PROJECT_BINARY_DIR}/assets/${target}_assets.c)
  file(GENERATE OUTPUT ${output} CONTENT "#include \"base/asset.h\"\n${declarations}
extern const struct asset ${target}_assets[];
const struct asset ${target}_assets[] = {\n${rows}    {0},\n};\n")
  target_sources(${target} PRIVATE ${output})
endfunction()

# Compiles a file into a target. ingest/schema/java.sql becomes the NUL-terminated
# `const char asset_ingest_schema_java_sql[]`.
function(embed_file target path)
  string(MAKE_C_IDENTIFIER asset_${path} symbol)
  set(output ${PROJECT_BINARY_DIR}/assets/${symbol}.c)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_SOURCE_DIR}/${path} -DOUTPUT=${output}
            -DSYMBOL=${symbol} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${PROJECT_SOURCE_DIR}/${path} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    COMMENT "Embedding ${path}" VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# add_fingerprint(TARGET SYMBOL layer...)
#
# Compiles `const char SYMBOL[]` into a target: a hash that changes when those layers' code does.
function(add_fingerprint target symbol)
  set(output ${PROJECT_BINARY_DIR}/assets/${symbol}.c)
  foreach(layer ${ARGN})
    list(APPEND libraries $<TARGET_FILE:${layer}>)
  endforeach()
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DINPUTS=${libraries}" -DOUTPUT=${output} -DSYMBOL=${symbol}
            -P ${PROJECT_SOURCE_DIR}/cmake/Fingerprint.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/Fingerprint.cmake VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
