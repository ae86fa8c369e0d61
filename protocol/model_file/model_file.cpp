#include "protocol/model_file/model_file.hpp"

#include <algorithm>
#include <diorama/limits.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "protocol/codec/json_text.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

using ByteView = std::span<const std::uint8_t>;

constexpr std::uint32_t glb_magic = 0x46546C67;     // "glTF"
constexpr std::uint32_t json_chunk = 0x4E4F534A;    // "JSON"
constexpr std::uint32_t binary_chunk = 0x004E4942;  // "BIN"
constexpr std::uint32_t glb_version = 2;
constexpr std::size_t file_header_bytes = 12;
constexpr std::size_t chunk_header_bytes = 8;

std::uint32_t word_at(ByteView bytes, std::size_t offset) {
    std::uint32_t word = 0;
    for (std::size_t byte = 0; byte < 4; ++byte) word |= std::uint32_t{bytes[offset + byte]} << (8 * byte);
    return word;
}

void append_word(std::vector<std::uint8_t>& bytes, std::size_t word) {
    for (std::size_t byte = 0; byte < 4; ++byte) bytes.push_back(static_cast<std::uint8_t>(word >> (8 * byte)));
}

std::size_t padded(std::size_t size) { return (size + 3) / 4 * 4; }

void append_chunk(std::vector<std::uint8_t>& file, std::uint32_t type, const auto& content, std::uint8_t padding) {
    append_word(file, padded(content.size()));
    append_word(file, type);
    file.insert(file.end(), content.begin(), content.end());
    file.resize(padded(file.size()), padding);
}

std::string_view text_of(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

Result<ByteView> glb_chunks(ByteView file) {
    if (file.size() < file_header_bytes) return Error{Errc::malformed, "the .glb ends inside its header"};
    if (const auto version = word_at(file, 4); version != glb_version) {
        return make_error(Errc::unsupported, "the .glb has version {}, and only version 2 can be read", version);
    }
    const std::size_t length = word_at(file, 8);
    if (length < file_header_bytes || length > file.size()) {
        return make_error(Errc::malformed, "the .glb says that it has {} bytes, but it has {}", length, file.size());
    }
    return file.first(length).subspan(file_header_bytes);
}

Result<ModelParts> split_glb(ByteView file) {
    DIORAMA_LET(rest, glb_chunks(file));
    ModelParts parts;
    for (std::size_t index = 0; index == 0 || !rest.empty(); ++index) {
        if (rest.size() < chunk_header_bytes || word_at(rest, 0) > rest.size() - chunk_header_bytes) {
            return make_error(Errc::malformed, "chunk {} of the .glb runs past the end of the file", index);
        }
        const std::uint32_t type = word_at(rest, 4);
        const ByteView content = rest.subspan(chunk_header_bytes, word_at(rest, 0));
        if (index == 0 && type != json_chunk) return Error{Errc::malformed, "the first chunk of the .glb is not JSON"};
        if (index == 0) parts.json = text_of(content);
        if (index == 1 && type == binary_chunk) parts.binary = content;
        rest = rest.subspan(chunk_header_bytes + content.size());
    }
    // Some writers pad with zeros, where the format asks for spaces.
    parts.json = parts.json.substr(0, parts.json.find_last_not_of('\0') + 1);
    return parts;
}

}  // namespace

Result<ModelParts> split_model(ByteView file) {
    if (file.size() >= 4 && word_at(file, 0) == glb_magic) return split_glb(file);
    const std::string_view text = text_of(file);
    if (is_utf16(text)) {
        return Error{Errc::malformed, "the model is not a .glb, and not UTF-8 text; save a .gltf as UTF-8"};
    }
    return ModelParts{text};
}

Status parse_model_json(std::string_view text, Json& parsed) {
    const std::string_view value = trim_json(text);
    if (!value.starts_with('{')) {
        return Error{Errc::malformed, "the model is not glTF: it is neither a .glb nor a JSON object"};
    }
    DIORAMA_TRY(check_json_depth(value));
    const auto values =
        std::ranges::count_if(value, [](char next) { return next == ',' || next == '[' || next == ':'; });
    DIORAMA_TRY(check_limit(values, model_json_values, "JSON values in a model"));
    return parse_json(value, text, parsed);
}

std::vector<std::uint8_t> join_glb(const ModelParts& parts) {
    const std::size_t binary_bytes = parts.binary.empty() ? 0 : chunk_header_bytes + padded(parts.binary.size());
    const std::size_t length = file_header_bytes + chunk_header_bytes + padded(parts.json.size()) + binary_bytes;
    std::vector<std::uint8_t> file;
    file.reserve(length);
    append_word(file, glb_magic);
    append_word(file, glb_version);
    append_word(file, length);
    append_chunk(file, json_chunk, parts.json, ' ');
    if (!parts.binary.empty()) append_chunk(file, binary_chunk, parts.binary, 0);
    return file;
}

bool is_data_uri(std::string_view uri) {
    return std::ranges::equal(uri.substr(0, 5), std::string_view{"data:"},
                              [](unsigned char given, char wanted) { return std::tolower(given) == wanted; });
}

Result<std::vector<std::string>> side_file_uris(ByteView file) {
    DIORAMA_LET(parts, split_model(file));
    Json document;
    DIORAMA_TRY(parse_model_json(parts.json, document));
    std::set<std::string> uris;
    for (const char* list : {"buffers", "images"}) {
        for (const Json& entry : document[list]) {
            const auto uri = entry.find("uri");
            const auto* text = uri == entry.end() ? nullptr : uri->get_ptr<const std::string*>();
            if (text && !is_data_uri(*text)) uris.insert(*text);
        }
    }
    DIORAMA_TRY(check_limit(uris.size(), limits::model_files, "side files of a model"));
    return std::vector<std::string>{uris.begin(), uris.end()};
}

std::string with_warnings(std::string object, const std::vector<std::string>& warnings) {
    const auto list = Json(warnings).dump(-1, ' ', false, Json::error_handler_t::replace);
    return std::move(object.insert(object.size() - 1, R"(,"warnings":)" + list));
}

}  // namespace diorama::protocol
