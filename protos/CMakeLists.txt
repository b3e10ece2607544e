# NAME.proto becomes "protos/NAME.pb-c.h". Imports are written "protos/NAME.proto".
file(GLOB definitions CONFIGURE_DEPENDS *.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

foreach(definition ${definitions})
  get_filename_component(name ${definition} NAME_WE)
  list(APPEND sources ${generated}/protos/${name}.pb-c.c ${generated}/protos/${name}.pb-c.h)
endforeach()
add_custom_command(OUTPUT ${sources}
  COMMAND ${PROTOC} --proto_path=${PROJECT_SOURCE_DIR} --c_out=${generated} ${definitions}
  DEPENDS ${definitions} VERBATIM)

add_library(protos STATIC ${sources})
target_compile_options(protos PRIVATE -w)
target_include_directories(protos SYSTEM PUBLIC ${generated})
target_link_libraries(protos PUBLIC PkgConfig::protobuf_c)
