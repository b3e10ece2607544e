# Run by CPack on the staged files. Under /usr, Debian's zsh looks in another folder, and man pages
# are compressed.
if(CPACK_GENERATOR STREQUAL DEB)
  set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9n ${share}/man/man1/heaplapse.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
