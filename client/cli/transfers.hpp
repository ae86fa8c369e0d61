// Whole files, and the progress of moving them. The path "-" is stdin or stdout.
#pragma once

#include <diorama/client_assets.hpp>

#include "client/cli/context.hpp"

namespace diorama::cli {

/// `what` names the file in the refusal of a larger one: "an asset".
Result<Bytes> read_whole_file(const std::string& path, std::size_t bytes_max, std::string_view what);
/// A regular file is left as it was, or has all of `bytes`.
Status write_whole_file(const std::string& path, std::span<const std::uint8_t> bytes);
/// Such as ".png".
std::string lower_case_extension(const std::string& path);

/// Notes each further tenth of a large transfer on stderr: "uploading "a.glb": 12 of 40 MiB".
TransferProgress note_progress(const Context& context, std::string activity);

}  // namespace diorama::cli
