add_library(diorama_headers INTERFACE)
target_include_directories(diorama_headers INTERFACE include "${PROJECT_SOURCE_DIR}")
target_link_libraries(diorama_headers INTERFACE glm::glm fmt::fmt Boost::headers)

diorama_library(base . diorama_headers)
diorama_library(codec codec diorama::base diorama::schemas nlohmann_json::nlohmann_json)
diorama_library(model_file model_file diorama::codec)
diorama_library(model model diorama::codec absl::flat_hash_map absl::flat_hash_set hwy::hwy)
# Highway includes this file into itself, once for each instruction set.
set_source_files_properties(model/world_kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
diorama_library(delta delta diorama::model)
diorama_library(edit edit diorama::delta)
diorama_library(particles particles diorama::model)
diorama_library(asset_format assets diorama::codec OpenSSL::Crypto)
