add_executable(simulate_leaks main.c recording.c shapes.c)
target_include_directories(simulate_leaks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(simulate_leaks PRIVATE analysis ingest)
