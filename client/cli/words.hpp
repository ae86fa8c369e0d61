// Reads command-line words as nodes, properties and actions.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/result.hpp>
#include <string>
#include <vector>

namespace diorama::cli {

using Words = std::vector<std::string>;

/// A word made only of digits is an id. Any other is a name or a path, and an empty one names nothing.
template <class Id = NodeId>
Ref<Id> to_ref(const std::string& word);

std::vector<NodeRef> to_refs(const Words& words);

/// From KEY=VALUE words. A value is JSON, numbers between commas, or else text. "metadata.KEY" sets one key.
Result<Properties> to_properties(const Words& pairs);

/// `action` is a JSON object, or a type whose fields follow as KEY=VALUE words.
Result<Action> to_action(const std::string& action, const Words& pairs);

/// JSON as it is, and any other text as a JSON string.
Result<JsonText> to_event_data(const std::string& word);

}  // namespace diorama::cli
