add_executable(heaplapse-faulty faults.c ${PROJECT_SOURCE_DIR}/cli/main.c)
target_link_libraries(heaplapse-faulty PRIVATE cli)
