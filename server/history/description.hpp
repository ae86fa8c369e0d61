// Says what a record changed.
#pragma once

#include "server/history/history.hpp"

namespace diorama::server {

HistoryEntry describe(const Record& record);

}  // namespace diorama::server
