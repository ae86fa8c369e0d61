// Finds a model's side files. A model is a stranger's file, so it must not be able to name any other.
#include <algorithm>
#include <charconv>
#include <diorama/client_models.hpp>
#include <diorama/limits.hpp>
#include <fstream>

#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"

namespace diorama {
namespace {

namespace fs = std::filesystem;

Result<Bytes> read_whole_file(const fs::path& path) {
    std::ifstream file{path, std::ios::binary};
    Bytes bytes;
    while (file) {
        const std::size_t size = bytes.size();
        bytes.resize(size + limits::mebibyte);
        file.read(reinterpret_cast<char*>(&bytes[size]), limits::mebibyte);
        bytes.resize(size + file.gcount());
        DIORAMA_TRY(check_limit(bytes.size(), limits::asset_bytes, "bytes in " + quote(path.string())));
    }
    if (!file.eof()) {
        return make_error(Errc::not_found, "cannot read {}: {}", quote(path.string()),
                          std::generic_category().message(errno));
    }
    bytes.shrink_to_fit();
    return bytes;
}

/// Exporters also write paths that they have not escaped, with a bare "%" or with Windows' separators.
std::string path_in_uri(std::string_view uri) {
    std::string path;
    for (std::size_t at = 0; at < uri.size(); ++at) {
        const auto digits = uri.substr(at + 1, 2);
        auto byte = static_cast<std::uint8_t>(uri[at]);
        if (std::uint8_t escaped = 0; byte == '%' && digits.size() == 2 &&
                                      std::from_chars(digits.begin(), digits.end(), escaped, 16).ptr == digits.end()) {
            byte = escaped;
            at += 2;
        }
        path += byte == '\\' ? '/' : static_cast<char>(byte);
    }
    return path;
}

/// `folder` is canonical.
Result<fs::path> find_side_file(const fs::path& folder, const std::string& uri) {
    const auto refusal = [&](std::string_view reason) {
        return make_error(Errc::forbidden, "the side file {} {}; side files are read only from the model's own folder",
                          quote(uri), reason);
    };
    const std::string text = path_in_uri(uri);
    const fs::path relative{text};
    if (uri.find(':') < uri.find('/') || relative.is_absolute()) return refusal("is a URL or an absolute path");
    if (std::ranges::count(relative, fs::path{".."}) > 0) return refusal(R"(has ".." in its path)");
    if (text.find('\0') != std::string::npos) return refusal("has a NUL in its path");

    std::error_code error;
    fs::path found = fs::canonical(folder / relative, error);
    if (error) return make_error(Errc::not_found, "cannot read the side file {}: {}", quote(text), error.message());
    if (std::ranges::mismatch(folder, found).in1 != folder.end()) return refusal("is a link that leads elsewhere");
    if (!fs::is_regular_file(found, error))
        return invalid(fmt::format("the side file {} is not a regular file", quote(text)));
    return found;
}

}  // namespace

Result<ModelFiles> read_model_files(const fs::path& file) {
    DIORAMA_LET(model, read_whole_file(file));
    DIORAMA_LET(uris, protocol::side_file_uris(model));
    // With its extension, because a node inside often has the bare name.
    const std::string name = file.filename();
    ModelFiles files{is_utf8(name) ? name : "", std::move(model)};

    std::error_code error;
    const fs::path folder = fs::canonical(file.has_parent_path() ? file.parent_path() : ".", error);
    if (error)
        return make_error(Errc::not_found, "cannot find the folder of {}: {}", quote(file.string()), error.message());
    std::size_t total = 0;
    for (const std::string& uri : uris) {
        auto found = find_side_file(folder, uri);
        if (!found && found.error().code == Errc::not_found) {
            files.missing[uri] = std::move(found).error();
            continue;
        }
        DIORAMA_LET(path, std::move(found));
        DIORAMA_LET(bytes, read_whole_file(path));
        DIORAMA_TRY(check_limit(total += bytes.size(), limits::model_decoded_bytes, "bytes of side files"));
        files.side_files[uri] = std::move(bytes);
    }
    return files;
}

}  // namespace diorama
