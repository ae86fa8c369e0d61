diorama_library(test_support support diorama::codec Threads::Threads nlohmann_json::nlohmann_json)
target_compile_definitions(diorama_test_support PUBLIC
  DIORAMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" DIORAMA_BINARY_DIR="${PROJECT_BINARY_DIR}")

if(DIORAMA_BENCH)
  add_subdirectory(bench)
endif()
if(NOT DIORAMA_TESTS)
  return()
endif()

find_package(Catch2 2.13 REQUIRED)
include(Catch)

# diorama_test(LABEL NAME DEPENDENCIES...) makes the folder LABEL/NAME into the program LABEL_NAME.
function(diorama_test label name)
  set(program ${label}_${name})
  diorama_program(${program} ${label}/${name} Catch2::Catch2WithMain ${ARGN})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  # Optimising the tests themselves would double the build's time.
  target_compile_options(${program} PRIVATE -O0)
  target_compile_definitions(${program} PRIVATE
    DIORAMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" DIORAMA_BINARY_DIR="${PROJECT_BINARY_DIR}")
  catch_discover_tests(${program} TEST_PREFIX "${name}: " PROPERTIES LABELS ${label} TIMEOUT 600)
endfunction()

diorama_test(unit codec diorama::codec)
diorama_test(unit model diorama::delta)
diorama_test(unit particles diorama::particles)
diorama_test(unit owner diorama::owner)
diorama_test(unit scheduler diorama::owner)
diorama_test(unit store diorama::history diorama::host diorama::test_support)
diorama_test(unit net diorama::net diorama::test_support)
diorama_test(unit http diorama::http)
diorama_test(unit client diorama::client)

foreach(name daemon client cli store)
  diorama_test(integration ${name} diorama::test_support diorama::client)
  add_dependencies(integration_${name} dioramad diorama)
endforeach()
add_dependencies(integration_client diorama-first-client)
diorama_test(integration embed diorama::test_support diorama::client diorama::server)
diorama_program(diorama_example ../server/example diorama::server)
add_dependencies(integration_embed diorama_example)
