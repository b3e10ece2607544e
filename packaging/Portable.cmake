# A Linux program that needs glibc alone. scripts/package --portable builds it.
#
# glibc itself stays shared: iconv and the look-up of names load its modules while they run.

set(CMAKE_FIND_LIBRARY_SUFFIXES .a)

# Each library that is linked in, and the Debian package that has its licence.
set(portable_archives
  protobuf-c:libprotobuf-c-dev sqlite3:libsqlite3-dev jansson:libjansson-dev utf8proc:libutf8proc-dev
  archive:libarchive-dev usb-1.0:libusb-1.0-0-dev ssl:libssl-dev crypto:libssl-dev wslay:libwslay-dev
  microhttpd:libmicrohttpd-dev edit:libedit-dev tinfo:libncurses-dev bsd:libbsd-dev md:libmd-dev
  z:zlib1g-dev zstd:libzstd-dev lzma:liblzma-dev bz2:libbz2-dev nettle:nettle-dev stdc++:libstdc++6)

set(licences ${CMAKE_INSTALL_DOCDIR}/licences)
foreach(pair ${portable_archives})
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 name)
  list(GET pair 1 package)
  find_library(archive_${name} ${name} HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
  list(APPEND archives ${archive_${name}})
  file(REAL_PATH /usr/share/doc/${package}/copyright copyright)
  install(FILES ${copyright} DESTINATION ${licences} RENAME lib${name}.txt)
endforeach()
# Those files refer to these for the full texts.
foreach(name Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3)
  install(FILES /usr/share/common-licenses/${name} DESTINATION ${licences})
endforeach()

foreach(target PkgConfig::protobuf_c PkgConfig::sqlite PkgConfig::jansson PkgConfig::utf8proc
    PkgConfig::zlib PkgConfig::zstd PkgConfig::libarchive PkgConfig::libusb PkgConfig::openssl
    PkgConfig::libedit PkgConfig::microhttpd)
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES "")
endforeach()
set_property(TARGET wslay::wslay PROPERTY IMPORTED_LOCATION ${archive_wslay})
set(CXX_RUNTIME_LIBRARY "")
list(JOIN archives "\" \"" archives)
set(CMAKE_C_STANDARD_LIBRARIES "-Wl,--start-group \"${archives}\" -Wl,--end-group -lm")
add_link_options(-static-libgcc -Wl,--gc-sections)
