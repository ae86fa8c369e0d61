diorama_library(fuzz_targets fuzz/targets diorama::models diorama::client)
target_sources(diorama_fuzz_targets PRIVATE
  support/temp_dir.cpp unit/owner/fixtures.cpp unit/gltf/fixtures.cpp unit/gltf/draco_square.cpp)
target_compile_definitions(diorama_fuzz_targets PRIVATE DIORAMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

diorama_sources(driver_sources fuzz/driver)
add_library(diorama_fuzz_driver OBJECT ${driver_sources})
target_link_libraries(diorama_fuzz_driver PUBLIC diorama::fuzz_targets)

target_compile_options(diorama_fuzz_targets PRIVATE -O0)
target_compile_options(diorama_fuzz_driver PRIVATE -O0)

if(DIORAMA_LIBFUZZER)
  # The fuzzer should explore the product, and not its own harness. The rest of these are linked, and never run.
  foreach(name fuzz_targets fuzz_driver history http runtime sockets store transport)
    target_compile_options(diorama_${name} PRIVATE -O0 -fno-sanitize=all)
  endforeach()
  # With the sanitizers, optimising a folder takes five times as long. Only the scene's own code, which every input
  # spends time in, is worth that.
  foreach(name access asset_format asset_service assets base client codec collab gltf hash host journal model_file
      models owner packing particles scheduler spatial stream undo)
    target_compile_options(diorama_${name} PRIVATE -O0)
  endforeach()
  add_executable(diorama-fuzz)
  target_link_libraries(diorama-fuzz PRIVATE diorama_fuzz_driver)
  target_link_options(diorama-fuzz PRIVATE -fsanitize=fuzzer)
else()
  diorama_test(fuzz replay diorama::fuzz_targets)
endif()
