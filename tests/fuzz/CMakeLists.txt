# An object library, so that peer.c comes before base/socket.c when a program is linked.
add_library(fuzz_targets OBJECT targets.c files.c importing.c links.c packed.c peer.c)
target_link_libraries(fuzz_targets PUBLIC cli)

add_executable(fuzz-replay replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz_targets)

add_library(fuzz_engine OBJECT engine.c mutator.c)
target_link_libraries(fuzz_engine PUBLIC base)
if(HEAPLAPSE_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_engine fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
