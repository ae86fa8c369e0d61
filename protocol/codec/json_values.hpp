// Scene values as JSON. The server and its clients share this code, so they spell every number the same way.
#pragma once

#include <diorama/entity.hpp>
#include <diorama/node.hpp>
#include <diorama/scene_info.hpp>
#include <string>

namespace diorama::protocol {

// Each appends one value. A float is its shortest exact spelling, -0 is 0, and one that is not finite is null.
void append_json(std::string& out, float value);
void append_json(std::string& out, double value);
void append_json(std::string& out, const Vec3& value);
void append_json(std::string& out, const Quat& value);
void append_json(std::string& out, const Mat4& value);
void append_json(std::string& out, const Metadata& value);
void append_json(std::string& out, const Entities& value);
void append_json(std::string& out, const SceneClock& value);

/// Appends `,"name":value` for `visible`, and for each other attribute that is not at its default.
void append_json_members(std::string& out, const Attributes& attributes);

}  // namespace diorama::protocol
