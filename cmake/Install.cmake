# What `cmake --install` and CPack deliver: the program, its man page, completions and the licence.
install(TARGETS heaplapse)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

add_executable(write-manual cli/manual/main.c)
target_link_libraries(write-manual PRIVATE cli)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual)

function(add_manual kind name destination)
  set(output ${PROJECT_BINARY_DIR}/manual/${name})
  add_custom_command(OUTPUT ${output} COMMAND write-manual ${kind} ${output}
    DEPENDS write-manual VERBATIM)
  add_custom_target(manual-${kind} ALL DEPENDS ${output})
  install(FILES ${output} DESTINATION ${destination})
endfunction()

add_manual(man heaplapse.1 ${CMAKE_INSTALL_MANDIR}/man1)
add_manual(bash heaplapse ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
add_manual(zsh _heaplapse ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
add_manual(fish heaplapse.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

if(HEAPLAPSE_PORTABLE OR APPLE)
  set(CPACK_GENERATOR TGZ)
else()
  set(CPACK_GENERATOR DEB)
endif()
string(TOLOWER heaplapse-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The heaplapse authors" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "\
Records an Android app's native and Java heaps with Perfetto, keeps them as a
plain SQLite file, and shows what grew: flame graphs over time, leak suspects,
and budgets for CI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS adb)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm, sqlite3")
include(CPack)
