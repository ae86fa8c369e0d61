# One test for each file. Sanitizers would check nothing new here, and the frames need a renderer.
if(DIORAMA_SANITIZE OR NOT DIORAMA_EGL)
  return()
endif()

# Debian's packages are for its own Python, which need not be the first on the PATH.
find_program(DIORAMA_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB python_tests CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/test_*.py")
foreach(file IN LISTS python_tests)
  get_filename_component(name "${file}" NAME_WE)
  string(REGEX REPLACE "^test_" "" name "${name}")
  diorama_client_test(python python ${name} "${DIORAMA_PYTHON}" -B -m pytest -q "${file}")
endforeach()
