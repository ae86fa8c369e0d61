# The outbox needs no socket, and comes alone so that the simulator need not wait for Asio and Beast to compile.
diorama_library(simulation . diorama::host diorama::journal diorama::client)
target_sources(diorama_simulation PRIVATE "${PROJECT_SOURCE_DIR}/server/net/outbox.cpp")
target_compile_definitions(diorama_simulation PUBLIC DIORAMA_SIMULATOR="${PROJECT_BINARY_DIR}/tests/simulate")

diorama_program(simulate program diorama::simulation)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
