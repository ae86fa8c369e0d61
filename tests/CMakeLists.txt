diorama_library(test_support support diorama::codec diorama::process Threads::Threads nlohmann_json::nlohmann_json)
target_compile_definitions(diorama_test_support PUBLIC
  DIORAMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" DIORAMA_BINARY_DIR="${PROJECT_BINARY_DIR}")

diorama_library(cluster_support support/cluster diorama::test_support diorama::client)
target_compile_options(diorama_cluster_support PRIVATE -O0)

if(DIORAMA_BENCH)
  add_subdirectory(bench)
endif()
if(NOT DIORAMA_TESTS)
  return()
endif()

find_package(Catch2 2.13 REQUIRED)
include(Catch)

# diorama_test(KIND NAME DEPENDENCIES... [LABELS LABEL...]) makes the folder KIND/NAME into the program KIND_NAME.
# Its tests have the label KIND, and any others that are given.
function(diorama_test kind name)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" LABELS)
  set(program ${kind}_${name})
  diorama_program(${program} ${kind}/${name} Catch2::Catch2WithMain ${test_UNPARSED_ARGUMENTS})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  # Optimising the tests themselves would double the build's time.
  target_compile_options(${program} PRIVATE -O0)
  target_compile_definitions(${program} PRIVATE
    DIORAMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" DIORAMA_BINARY_DIR="${PROJECT_BINARY_DIR}")
  # A list would not survive the way through Catch's script, but CTest adds up a repeated LABELS.
  list(TRANSFORM test_LABELS PREPEND "LABELS;")
  catch_discover_tests(${program} TEST_PREFIX "${name}: " PROPERTIES LABELS ${kind} ${test_LABELS} TIMEOUT 600)
endfunction()

diorama_test(unit codec diorama::codec)
diorama_test(unit model diorama::delta)
diorama_test(unit particles diorama::particles)
diorama_test(unit packing diorama::packing)
diorama_test(unit owner diorama::owner)
diorama_test(unit stream diorama::owner)
target_sources(unit_stream PRIVATE unit/owner/fixtures.cpp)
diorama_test(unit collab diorama::owner LABELS collab)
target_sources(unit_collab PRIVATE unit/owner/fixtures.cpp)
diorama_test(unit mirror diorama::mirror)
target_sources(unit_mirror PRIVATE unit/owner/fixtures.cpp)
diorama_test(unit scheduler diorama::owner)
diorama_test(unit store diorama::history diorama::host diorama::test_support)
diorama_test(unit postgres diorama::postgres diorama::asset_service diorama::client_support LABELS cluster)
target_sources(unit_postgres PRIVATE unit/store/faulty_store.cpp unit/store/rig.cpp)
diorama_test(unit net diorama::net diorama::test_support)
diorama_test(unit http diorama::http)
diorama_test(unit client diorama::client)
diorama_test(unit assets diorama::spatial diorama::owner)
if(DIORAMA_EGL)
  diorama_test(unit render diorama::render PkgConfig::spng)
endif()
diorama_test(unit gltf diorama::gltf diorama::owner)

foreach(name daemon cli store gltf)
  diorama_test(integration ${name} diorama::test_support diorama::client)
  add_dependencies(integration_${name} dioramad diorama)
endforeach()
diorama_library(client_support support/client diorama::test_support diorama::client)
target_compile_options(diorama_client_support PRIVATE -O0)
diorama_test(integration client diorama::client_support)
add_dependencies(integration_client dioramad diorama diorama-first-client)
diorama_test(integration collab diorama::client_support LABELS collab)
add_dependencies(integration_collab dioramad diorama)
if(DIORAMA_EGL)
  diorama_test(integration frames diorama::test_support diorama::client PkgConfig::spng PkgConfig::turbojpeg)
  add_dependencies(integration_frames dioramad diorama)
endif()
diorama_test(integration assets diorama::test_support diorama::client diorama::store PkgConfig::spng)
add_dependencies(integration_assets dioramad diorama)
diorama_test(integration auth diorama::test_support diorama::client absl::strings LABELS auth)
target_compile_definitions(integration_auth PRIVATE DIORAMA_EGL=$<BOOL:${DIORAMA_EGL}>)
add_dependencies(integration_auth dioramad diorama)
diorama_test(integration tls diorama::test_support diorama::client OpenSSL::SSL LABELS auth)
add_dependencies(integration_tls dioramad diorama)
diorama_test(integration embed diorama::test_support diorama::client diorama::server)
diorama_program(diorama_example ../server/example diorama::server)
add_dependencies(integration_embed diorama_example)

include(fuzz/Fuzz.cmake)

diorama_program(throwaway_postgres support/throwaway_postgres diorama::test_support)

# diorama_client_test(LABEL PREFIX NAME COMMAND...) adds a test that is written in another language. It finds the
# other programs beside the daemon.
function(diorama_client_test label prefix name)
  if(name MATCHES "^(conform|testkit)$")
    list(APPEND label testkit)
  elseif(name STREQUAL cluster)
    list(APPEND label cluster)
  endif()
  add_test(NAME "${prefix}: ${name}" COMMAND ${ARGN})
  set_tests_properties("${prefix}: ${name}" PROPERTIES LABELS "${label}" TIMEOUT 600
    ENVIRONMENT "DIORAMA_DAEMON=$<TARGET_FILE:dioramad>")
endfunction()

diorama_web_tests(web test/*.test.ts)
if(DIORAMA_EDITOR AND DIORAMA_EGL)
  diorama_web_tests(editor editor/test/*.test.ts)
endif()

include(../client/python/tests/Tests.cmake)

add_subdirectory(simulation)
diorama_test(simulation seeds diorama::simulation diorama::test_support)
add_dependencies(simulation_seeds simulate)
