pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Tools that tests run: each folder that has a CMakeLists.txt.
file(GLOB tools CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(tool ${tools})
  get_filename_component(folder ${tool} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# Unit tests: unit/test_NAME.c is the test unit.NAME. The other C files there are shared.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_support CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM unit_support ${unit_tests})
add_library(unit_support STATIC ${unit_support})
target_link_libraries(unit_support PUBLIC cli PkgConfig::cmocka)
target_compile_definitions(unit_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
foreach(source ${unit_tests})
  get_filename_component(program ${source} NAME_WE)
  string(REPLACE test_ unit. name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE unit_support)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

# End-to-end tests of the real binary: e2e/test_NAME.py is the test e2e.NAME.
file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source ${e2e_tests})
  get_filename_component(module ${source} NAME_WE)
  string(REPLACE test_ e2e. name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B e2e/run.py ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77
    ENVIRONMENT HEAPLAPSE_BUILD=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(e2e.faults PROPERTIES TIMEOUT 7200) # up to 65,000 runs
