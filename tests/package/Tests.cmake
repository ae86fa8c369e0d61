# The tests of the package and of the manual. They use what `cmake --install` leaves, where sanitizers add nothing.
if(DIORAMA_SANITIZE OR NOT DIORAMA_EGL)
  return()
endif()

set(prefix "${PROJECT_BINARY_DIR}/installed")
add_test(NAME "package: clear" COMMAND "${CMAKE_COMMAND}" -E rm -rf "${prefix}")
add_test(NAME "package: install" COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
set_tests_properties("package: clear" "package: install" PROPERTIES FIXTURES_SETUP installed LABELS package)
set_tests_properties("package: install" PROPERTIES DEPENDS "package: clear")

set(environment "DIORAMA_PREFIX=${prefix}" "CXX=${CMAKE_CXX_COMPILER}"
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support:${PROJECT_SOURCE_DIR}/client/python")
foreach(label package docs)
  file(GLOB files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/${label}/test_*.py")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME_WE)
    string(REGEX REPLACE "^test_" "${label}: " name "${name}")
    add_test(NAME "${name}" COMMAND "${DIORAMA_PYTHON}" -B -m pytest -q -p no:cacheprovider "${file}")
    set_tests_properties("${name}" PROPERTIES LABELS ${label} TIMEOUT 600 FIXTURES_REQUIRED installed
      ENVIRONMENT "${environment}")
  endforeach()
endforeach()
