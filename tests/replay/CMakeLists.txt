file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(replay-device ${sources})
target_include_directories(replay-device PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(replay-device PRIVATE base PkgConfig::openssl PkgConfig::zlib PkgConfig::zstd)
