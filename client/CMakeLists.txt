diorama_library(client cpp diorama::asset_format diorama::delta diorama::model_file diorama::particles PkgConfig::xxhash Threads::Threads)
target_include_directories(diorama_client PUBLIC cpp/include)

diorama_program(diorama cli diorama::client CLI11::CLI11)
target_compile_definitions(diorama PRIVATE DIORAMA_VERSION="${PROJECT_VERSION}")

diorama_program(diorama-first-client example diorama::client)
