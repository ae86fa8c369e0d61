// The routes of import and export, which docs/gltf.md describes.
#pragma once

#include "server/host/directory.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

class ModelService;

/// Both must outlive the router's requests.
void add_model_routes(Router& router, Directory& directory, ModelService& models);

}  // namespace diorama::server
