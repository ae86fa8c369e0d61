# Generated code asserts the exact FlatBuffers version, so it is made at build time.
file(GLOB schemas CONFIGURE_DEPENDS *.fbs)
set(generated "${PROJECT_BINARY_DIR}/generated/schemas")

foreach(schema IN LISTS schemas)
  get_filename_component(name "${schema}" NAME_WE)
  list(APPEND outputs "${generated}/${name}_generated.h" "${generated}/${name}.bfbs")
endforeach()

add_custom_command(
  OUTPUT ${outputs}
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o "${generated}" ${schemas}
  COMMAND flatbuffers::flatc --binary --schema -o "${generated}" ${schemas}
  DEPENDS ${schemas}
  COMMENT "Compiling the schemas")

# The trace reads frames by the schema itself.
set(embedded "${PROJECT_BINARY_DIR}/generated/embedded")
add_custom_command(
  OUTPUT "${embedded}/wire_bfbs_generated.h"
  COMMAND flatbuffers::flatc --cpp --bfbs-gen-embed -o "${embedded}" "${CMAKE_CURRENT_SOURCE_DIR}/wire.fbs"
  DEPENDS ${schemas}
  COMMENT "Embedding the wire's schema")

add_library(diorama_schemas INTERFACE ${outputs} "${embedded}/wire_bfbs_generated.h")
target_include_directories(diorama_schemas SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/generated" "${generated}")
target_link_libraries(diorama_schemas INTERFACE flatbuffers::flatbuffers)
add_library(diorama::schemas ALIAS diorama_schemas)
