add_library(diorama_headers INTERFACE)
target_include_directories(diorama_headers INTERFACE include "${PROJECT_SOURCE_DIR}")
target_link_libraries(diorama_headers INTERFACE glm::glm fmt::fmt Boost::headers)

diorama_library(base . diorama_headers)
diorama_library(codec codec diorama::base diorama::schemas nlohmann_json::nlohmann_json)
diorama_library(model model diorama::codec absl::flat_hash_map absl::flat_hash_set hwy::hwy)
diorama_library(delta delta diorama::model)
diorama_library(particles particles diorama::model)
