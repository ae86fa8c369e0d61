add_library(diorama_server_headers INTERFACE)
target_include_directories(diorama_server_headers INTERFACE include)
target_link_libraries(diorama_server_headers INTERFACE diorama::base spdlog::spdlog Threads::Threads)

# One scene, with no I/O and no clock.
diorama_library(collab collab diorama_server_headers diorama::edit)
diorama_library(scheduler scheduler diorama::collab diorama::particles)
diorama_library(stream stream diorama_server_headers diorama::edit diorama::packing)
diorama_library(undo undo diorama::scheduler)
diorama_library(owner owner diorama::undo diorama::stream)
diorama_library(mirror mirror diorama::owner)

# Assets, and the geometry that a scene draws with them.
diorama_library(assets assets diorama_server_headers diorama::asset_format PkgConfig::spng PkgConfig::turbojpeg)
diorama_library(spatial spatial diorama::assets diorama::model)
add_subdirectory(render)

# Threads and clocks.
diorama_library(runtime runtime diorama_server_headers)

# Scenes at rest.
diorama_library(store store diorama_server_headers SQLite::SQLite3)
diorama_library(postgres postgres diorama::store PostgreSQL::PostgreSQL absl::strings)
diorama_library(journal journal diorama::owner diorama::runtime diorama::store zstd::libzstd_shared PkgConfig::xxhash)
diorama_library(history history diorama::journal diorama::asset_format)

# Many scenes, on threads and sockets.
diorama_library(net net diorama_server_headers diorama::codec diorama::sockets absl::strings)
# GCC 12 mistakes the recycled coroutine frames of Asio for a mismatch.
target_compile_options(diorama_net PRIVATE -Wno-mismatched-new-delete)
diorama_library(access access diorama::stream diorama::store OpenSSL::Crypto)
diorama_library(host host diorama::owner diorama::runtime diorama::access)
diorama_library(http http diorama::host diorama::history)
target_compile_definitions(diorama_http PUBLIC DIORAMA_VERSION="${PROJECT_VERSION}")
diorama_library(frames frames diorama::http diorama::render PkgConfig::deflate PkgConfig::turbojpeg)
diorama_library(asset_service asset_service diorama::http diorama::spatial)
diorama_library(gltf gltf diorama::scheduler diorama::spatial diorama::model_file absl::strings draco::draco)
diorama_library(models models diorama::gltf diorama::asset_service)
diorama_library(cluster cluster diorama::http diorama::net diorama::transport)
target_compile_options(diorama_cluster PRIVATE -Wno-mismatched-new-delete)
diorama_library(relay relay diorama::cluster diorama::mirror diorama::frames diorama::asset_service)
diorama_library(server_testkit testkit diorama::http diorama::hash diorama::trace absl::strings PkgConfig::xxhash)
add_subdirectory(editor)
diorama_library(server embed
  diorama::relay diorama::postgres diorama::server_testkit diorama::editor diorama::models diorama::frames
  diorama::asset_service diorama::http diorama::net)

diorama_program(dioramad main diorama::server CLI11::CLI11)
