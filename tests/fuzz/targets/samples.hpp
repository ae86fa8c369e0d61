// The batches from which the seeds grow.
#pragma once

#include <diorama/commands.hpp>

namespace diorama::fuzz {

/// What a scene holds before any input: "/arm/hand/tip", "/lamp" and "/box", with entities and the clip "wave".
const Batch& furniture();

/// Each is a few batches that a furnished scene accepts in turn. Together they have every command and action.
const std::vector<std::vector<Batch>>& episodes();

/// scripts/demo.json.
std::string demo_text();

std::string to_json_lines(const Batch& commands);

}  // namespace diorama::fuzz
