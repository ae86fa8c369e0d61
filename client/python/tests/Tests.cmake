# One test for each file. Sanitizers would check nothing new here, and the frames need a renderer.
if(DIORAMA_SANITIZE OR NOT DIORAMA_EGL)
  return()
endif()

# Debian's packages are for its own Python, which need not be the first on the PATH.
find_program(DIORAMA_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB python_tests CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/test_*.py")
foreach(file IN LISTS python_tests)
  get_filename_component(name "${file}" NAME_WE)
  string(REGEX REPLACE "^test_" "python: " name "${name}")
  add_test(NAME "${name}" COMMAND "${DIORAMA_PYTHON}" -B -m pytest -q "${file}")
  set_tests_properties("${name}" PROPERTIES LABELS python TIMEOUT 600
    ENVIRONMENT "DIORAMA_DAEMON=$<TARGET_FILE:dioramad>")
endforeach()
