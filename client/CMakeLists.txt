# The server uses this one too.
diorama_library(sockets sockets diorama::base absl::any_invocable OpenSSL::SSL Threads::Threads)
diorama_library(transport cpp/transport diorama::sockets)
diorama_library(client cpp diorama::asset_format diorama::edit diorama::model_file diorama::particles diorama::transport
  diorama::packing diorama::hash PkgConfig::xxhash)
target_include_directories(diorama_client PUBLIC cpp/include)
diorama_library(process process diorama_headers Threads::Threads)
diorama_library(testkit testkit diorama::client diorama::process)
target_include_directories(diorama_testkit PUBLIC testkit/include)

if(NOT DIORAMA_BUILD_SERVER)
  return()
endif()

diorama_library(conform conform diorama::testkit)
# It only waits for other programs, and optimising it would take longer than that saves.
target_compile_options(diorama_conform PRIVATE -O0)

diorama_program(diorama cli diorama::client diorama::conform diorama::trace absl::strings CLI11::CLI11)
target_compile_definitions(diorama PRIVATE DIORAMA_VERSION="${PROJECT_VERSION}")

diorama_program(diorama-first-client example diorama::client)
