// Whole files, and the progress of moving them. The path "-" is stdin or stdout.
#pragma once

#include <diorama/client_assets.hpp>

namespace diorama::cli {

/// Up to the size of an asset.
Result<Bytes> read_whole_file(const std::string& path);
/// A regular file is left as it was, or has all of `bytes`.
Status write_whole_file(const std::string& path, std::span<const std::uint8_t> bytes);

/// Notes each further tenth of a large transfer on stderr: "uploading "a.glb": 12 of 40 MiB".
TransferProgress note_progress(std::string activity);

}  // namespace diorama::cli
