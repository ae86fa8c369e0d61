# The server uses this one too.
diorama_library(sockets sockets diorama::base absl::any_invocable OpenSSL::SSL Threads::Threads)
diorama_library(transport cpp/transport diorama::sockets)
diorama_library(client cpp diorama::asset_format diorama::edit diorama::model_file diorama::particles diorama::transport
  diorama::packing PkgConfig::xxhash)
target_include_directories(diorama_client PUBLIC cpp/include)

if(NOT DIORAMA_BUILD_SERVER)
  return()
endif()

diorama_program(diorama cli diorama::client CLI11::CLI11)
target_compile_definitions(diorama PRIVATE DIORAMA_VERSION="${PROJECT_VERSION}")

diorama_program(diorama-first-client example diorama::client)
