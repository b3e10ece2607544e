add_executable(device-probe probe.c)
target_link_libraries(device-probe PRIVATE adb)
