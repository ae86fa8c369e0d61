// The outside of a .gltf or .glb file: what the daemon that imports it and the client that sends it both must know.
#pragma once

#include <diorama/result.hpp>
#include <span>
#include <string>
#include <vector>

#include "protocol/codec/json_document.hpp"

namespace diorama::protocol {

/// A value takes about 64 bytes once it is parsed, and can be as short as two in the text.
inline constexpr std::size_t model_json_values = 24'000'000;

/// Views into the file.
struct ModelParts {
    std::string_view json{};
    /// The binary chunk of a .glb.
    std::span<const std::uint8_t> binary{};
};

/// Tells the two kinds of file apart by their first bytes. Fails with `malformed` or `unsupported`.
Result<ModelParts> split_model(std::span<const std::uint8_t> file);

/// Checks the depth and the size before it parses. Fails with `malformed` or `limit_exceeded`.
Status parse_model_json(std::string_view text, Json& parsed);

/// A .glb. Together, the parts must be well under 4 GiB.
std::vector<std::uint8_t> join_glb(const ModelParts& parts);

bool is_data_uri(std::string_view uri);

/// The URIs of the buffers and images that are outside the file, each once, spelled as the file spells them.
Result<std::vector<std::string>> side_file_uris(std::span<const std::uint8_t> file);

/// Adds "warnings" to a JSON object that has other members.
std::string with_warnings(std::string object, const std::vector<std::string>& warnings);

}  // namespace diorama::protocol
