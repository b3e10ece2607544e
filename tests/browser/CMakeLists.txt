# The page, in Chromium: NAME.test.js is the test browser.NAME.
file(GLOB browser_tests CONFIGURE_DEPENDS *.test.js)
foreach(source ${browser_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME browser.${name} COMMAND Python3::Interpreter -B launch.py ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(browser.${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
    ENVIRONMENT HEAPLAPSE_BUILD=${PROJECT_BINARY_DIR})
endforeach()
