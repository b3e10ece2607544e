# Everything comes from the system's packages; scripts/install-deps installs them.

# Homebrew keeps the libraries that macOS also has ("keg-only") out of its own prefix.
if(APPLE)
  execute_process(COMMAND brew --prefix OUTPUT_VARIABLE homebrew OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(homebrew)
    foreach(keg sqlite zlib libarchive libedit openssl@3)
      list(APPEND CMAKE_PREFIX_PATH ${homebrew}/opt/${keg})
    endforeach()
    list(APPEND CMAKE_PREFIX_PATH ${homebrew})
  endif()
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED) # part of glibc, and a library of its own on macOS

pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(libusb REQUIRED IMPORTED_TARGET libusb-1.0)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl>=3)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

# A shared SQLite calls even its own functions through the PLT, several times for each cell of a row.
find_library(SQLITE_ARCHIVE libsqlite3.a PATHS ${sqlite_LIBDIR} NO_DEFAULT_PATH)
if(HEAPLAPSE_STATIC_SQLITE AND SQLITE_ARCHIVE AND NOT APPLE)
  list(REMOVE_ITEM sqlite_STATIC_LIBRARIES sqlite3)
  set_property(TARGET PkgConfig::sqlite PROPERTY INTERFACE_LINK_LIBRARIES
    ${SQLITE_ARCHIVE} ${sqlite_STATIC_LIBRARIES} m Threads::Threads ${CMAKE_DL_LIBS})
endif()

find_program(PROTOC NAMES protoc-c protoc REQUIRED)
find_library(CXX_RUNTIME_LIBRARY NAMES libstdc++.so.6 c++ REQUIRED)

# Debian's wslay has no pkg-config file.
find_library(WSLAY_LIBRARY wslay REQUIRED)
find_path(WSLAY_INCLUDE_DIR wslay/wslay.h REQUIRED)
add_library(wslay::wslay UNKNOWN IMPORTED)
set_target_properties(wslay::wslay PROPERTIES
  IMPORTED_LOCATION ${WSLAY_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${WSLAY_INCLUDE_DIR})
