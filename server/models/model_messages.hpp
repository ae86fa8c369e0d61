// ImportModel and ExportModel, for one connection.
#pragma once

#include "server/host/session_service.hpp"

namespace diorama::server {

class ModelService;

/// `models` must outlive the connections.
ServiceFactory model_messages(ModelService& models);

}  // namespace diorama::server
