# Debian's packages are for its own Python, which need not be the first on the PATH.
find_program(DIORAMA_PYTHON python3 HINTS /usr/bin REQUIRED)

diorama_test(integration testkit diorama::test_support diorama::testkit diorama::trace OpenSSL::Crypto LABELS testkit)
target_compile_definitions(integration_testkit PRIVATE
  DIORAMA_FLATC="$<TARGET_FILE:flatbuffers::flatc>" DIORAMA_PYTHON="${DIORAMA_PYTHON}")
add_dependencies(integration_testkit dioramad diorama)

# The target `golden` keeps today's schemas, and a frame of each message, as what later ones must stay true to.
diorama_program(golden_writer support/golden_writer diorama::trace nlohmann_json::nlohmann_json)
target_compile_options(golden_writer PRIVATE -O0)
add_custom_target(golden
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/golden_writer/rewrite"
    $<TARGET_FILE:golden_writer> $<TARGET_FILE:flatbuffers::flatc>
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/schemas" VERBATIM)
