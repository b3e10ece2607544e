cmake_minimum_required(VERSION 3.19)
project(heaplapse VERSION 0.2.0 DESCRIPTION "A time-lapse of an Android app's memory" LANGUAGES C)

option(BUILD_TESTING "Build the tests, which need cmocka and Python" OFF)
option(HEAPLAPSE_STATIC_SQLITE "Link the system's SQLite statically, which is faster" ON)
option(HEAPLAPSE_PORTABLE "Link all but glibc statically; see scripts/package" OFF)
option(HEAPLAPSE_WERROR "Treat compiler warnings as errors" OFF)
set(HEAPLAPSE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Compiler.cmake)
include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
if(HEAPLAPSE_PORTABLE)
  include(packaging/Portable.cmake)
endif()
include(cmake/Layers.cmake)

add_subdirectory(protos)

# Data flows one way, and so do includes: a layer may use only what is listed for it.
add_layer(base LIBRARIES PkgConfig::protobuf_c PkgConfig::sqlite PkgConfig::jansson Threads::Threads m)
target_link_libraries(base PRIVATE PkgConfig::utf8proc Iconv::Iconv)
add_layer(tracecfg USES base protos)
add_layer(adb USES base LIBRARIES PkgConfig::libusb PkgConfig::openssl wslay::wslay)
add_layer(trace USES base protos LIBRARIES PkgConfig::zlib PkgConfig::zstd PkgConfig::libarchive)
add_layer(heapgraph USES base LIBRARIES PkgConfig::zstd)
add_layer(heaprules USES base heapgraph)
add_layer(record USES base protos tracecfg adb trace)
add_layer(ingest USES base protos trace heapgraph heaprules LIBRARIES ${CXX_RUNTIME_LIBRARY})
add_layer(analysis USES base heapgraph heaprules)
add_layer(report USES base protos analysis LIBRARIES PkgConfig::zlib PkgConfig::openssl)
add_layer(cli USES base protos tracecfg adb trace heapgraph heaprules record ingest analysis report
  LIBRARIES PkgConfig::libedit PkgConfig::microhttpd)
add_fingerprint(cli ingest_fingerprint base protos trace heapgraph heaprules ingest)

add_executable(heaplapse cli/main.c)
target_link_libraries(heaplapse PRIVATE cli)

include(cmake/Install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
else()
  add_subdirectory(tests/replay EXCLUDE_FROM_ALL) # for scripts/demo
endif()
