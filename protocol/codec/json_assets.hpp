// Assets and spatial queries as JSON objects, with the fields of their structs. These check types, and not meaning.
#pragma once

#include <diorama/assets.hpp>
#include <diorama/render.hpp>

namespace diorama::protocol {

Result<Geometry> parse_geometry(std::string_view text);
Result<Surface> parse_surface(std::string_view text);
Result<Matrices> parse_matrices(std::string_view text);

/// {"rays", "box"}.
Status parse_spatial_query(std::string_view text, std::vector<Ray>& rays, std::optional<Box>& box);

}  // namespace diorama::protocol
