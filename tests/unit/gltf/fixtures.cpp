#include "tests/unit/gltf/fixtures.hpp"

#include <absl/strings/escaping.h>

#include <diorama/json.hpp>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"
#include "server/owner/authority.hpp"

namespace diorama::server::gltf {
namespace {

using Json = nlohmann::json;

std::string with_quotes(std::string json) {
    std::ranges::replace(json, '\'', '"');
    return json;
}

std::string as_text(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

Draft::Draft() : json_{std::make_unique<Json>()} {
    set("", R"({'asset': {'version': '2.0'}, 'scenes': [{'nodes': [0]}], 'nodes': [{'name': 'a', 'mesh': 0}],
                'meshes': [{'primitives': [{'attributes': {'POSITION': 0}}]}]})");
    floats("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0});
}

Draft::~Draft() = default;

Draft& Draft::set(const std::string& pointer, const std::string& json) {
    const Json::json_pointer place{pointer};
    (*json_)[place] = Json::parse(with_quotes(json));
    if (Json& holder = (*json_)[place.parent_pointer()]; json == "null" && holder.is_object())
        holder.erase(place.back());
    return *this;
}

Draft& Draft::view(ByteView bytes) {
    (*json_)["bufferViews"].push_back({{"buffer", 0}, {"byteOffset", binary.size()}, {"byteLength", bytes.size()}});
    binary.insert(binary.end(), bytes.begin(), bytes.end());
    binary.resize((binary.size() + 3) / 4 * 4);
    (*json_)["buffers"][0]["byteLength"] = binary.size();
    return *this;
}

Draft& Draft::describe_last_view(const std::string& type, int component, std::size_t numbers) {
    const std::size_t components = type == "SCALAR" ? 1 : type == "MAT4" ? 16 : type.back() - '0';
    (*json_)["accessors"].push_back({{"bufferView", (*json_)["bufferViews"].size() - 1},
                                     {"componentType", component},
                                     {"type", type},
                                     {"count", numbers / components}});
    return *this;
}

Lines Draft::pointers() const {
    std::set<std::string> all;
    const Json leaves = json_->flatten();
    for (const auto& leaf : leaves.items()) {
        for (std::string pointer = leaf.key(); !pointer.empty(); pointer.resize(pointer.rfind('/')))
            all.insert(pointer);
    }
    return {all.begin(), all.end()};
}

Bytes Draft::glb() const { return protocol::join_glb({json_->dump(), binary}); }

std::string Draft::gltf(const std::string& uri) const {
    Json json = *json_;
    json["buffers"][0]["uri"] =
        uri.empty() ? "data:application/octet-stream;base64," + absl::Base64Escape(as_text(binary)) : uri;
    return json.dump(1);
}

void furnish(Draft& draft) {
    draft.floats("VEC3", {0, 0, 1, 0, 0, 1, 0, 0, 1})
        .floats("VEC2", {0, 0, 1, 0, 0, 1})
        .accessor<std::uint8_t>("VEC4", 5121, {0, 0, 0, 0, 0, 1, 0, 0, 1, 9, 0, 0})
        .floats("VEC4", {1, 0, 0, 0, 0.5, 0.5, 0, 0, 1, 0, 0, 0})
        .floats("VEC3", {0, 0, 0, 2, 0, 0, 0, 0, 0})
        .floats("MAT4",
                {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 1})
        .floats("SCALAR", {0, 2})
        .floats("VEC3", {0, 1, 0, 0, 5, 0})
        .floats("SCALAR", {0, 1})
        .accessor<std::uint16_t>("SCALAR", 5123, {0, 1, 2})
        .view(tiny_png());
    draft
        .set("/meshes/0",
             R"({'weights': [0.5], 'primitives': [{'material': 0, 'indices': 10, 'targets': [{'POSITION': 5}],
            'attributes': {'POSITION': 0, 'NORMAL': 1, 'TEXCOORD_0': 2, 'JOINTS_0': 3, 'WEIGHTS_0': 4}}]})")
        .set("/nodes", R"([{'name': 'a', 'mesh': 0, 'skin': 0, 'extras': {'kind': 'leg'}},
            {'name': 'hip', 'children': [2], 'camera': 0, 'matrix': [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]},
            {'name': 'knee', 'translation': [0, 1, 0], 'extensions': {'KHR_lights_punctual': {'light': 0}}}])")
        .set("/scenes/0/nodes", "[0, 1]")
        .set("/skins", "[{'joints': [1, 2], 'inverseBindMatrices': 6}]")
        .set("/cameras", "[{'type': 'perspective', 'perspective': {'yfov': 1, 'znear': 0.5}}]")
        .set("/extensions/KHR_lights_punctual/lights", R"([{'type': 'spot', 'color': [1, 0.2158605, 0], 'intensity': 40,
            'range': 9, 'spot': {'innerConeAngle': 0.5, 'outerConeAngle': 1.5707963705}}])")
        .set("/images", "[{'bufferView': 11, 'mimeType': 'image/png'}]")
        .set("/samplers", "[{'magFilter': 9728, 'minFilter': 9985, 'wrapS': 33071, 'wrapT': 33648}]")
        .set("/textures", "[{'source': 0, 'sampler': 0}]")
        .set("/materials", R"([{'name': 'skin', 'alphaMode': 'MASK', 'alphaCutoff': 0.25, 'doubleSided': true,
            'pbrMetallicRoughness': {'baseColorFactor': [0.2158605, 0, 1, 0.5], 'metallicFactor': 0.25,
                'baseColorTexture': {'index': 0, 'extensions': {'KHR_texture_transform':
                    {'offset': [0.5, 0], 'rotation': 1.5707964, 'scale': [2, 3], 'texCoord': 1}}}},
            'normalTexture': {'index': 0, 'scale': 2}, 'occlusionTexture': {'index': 0, 'strength': 0.5},
            'emissiveFactor': [1, 0.5, 0],
            'extensions': {'KHR_materials_unlit': {}, 'KHR_materials_emissive_strength': {'emissiveStrength': 4}}}])")
        .set("/animations", R"([{'name': 'bend', 'samplers': [{'input': 7, 'output': 8}, {'input': 7, 'output': 9}],
            'channels': [{'sampler': 0, 'target': {'node': 2, 'path': 'translation'}},
                         {'sampler': 1, 'target': {'node': 0, 'path': 'weights'}}]}])");
}

Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

Bytes tiny_png() {
    std::string png;
    absl::Base64Unescape("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP438AAAAQBAYDFKhhdAAAAAElFTkSuQmCC",
                         &png);
    return bytes_of(png);
}

Lab::Lab() : authority_{std::make_unique<Authority>()} {
    authority_->check_assets_with([this](const Entity& entity, const Rights&) { return library.check(entity); });
    authority_->start(Authority::Keeping::nothing);
}

Lab::~Lab() = default;

Result<Lines> Lab::try_import(ByteView file, const ReadOptions& options) {
    DIORAMA_LET(model, read_model(file, options));
    DIORAMA_TRY(library.put_all(std::move(model.assets)));
    bind_ids(model.batch, authority_->counters().next_server_id);
    DIORAMA_TRY(authority_->apply(model.batch));
    return std::move(model.warnings);
}

Result<WrittenModel> Lab::try_export(const NodeRef& node, std::size_t bytes_max) {
    auto& scene = authority_->scene();
    return write_model(library, scene.pin(), authority_->scheduler().whole(), scene.resolve(node).value(), bytes_max);
}

Lines Lab::copy_to(Lab& other, const NodeRef& node) {
    WrittenModel written = try_export(node).value();
    if (const char* folder = std::getenv("DIORAMA_KEEP_EXPORTS")) {
        std::ofstream{fmt::format("{}/{}.glb", folder, asset_id(written.glb)), std::ios::binary}
            << as_text(written.glb);
    }
    other.try_import(written.glb).value();
    return std::move(written.warnings);
}

void Lab::apply(const std::string& json_lines) { apply(parse_batch(with_quotes(json_lines)).value()); }
void Lab::apply(const Batch& batch) { authority_->apply(batch).value(); }
void Lab::tick(double dt) { authority_->tick(dt); }
Tree Lab::tree() { return Tree{authority_->scene(), authority_->revision()}; }
DrawnTotals Lab::drawn() { return measure(library, authority_->scene().pin()).value(); }

std::vector<Clip> Lab::clips() {
    std::vector<Clip> clips;
    for (const auto& clip : authority_->scheduler().whole().clips.added) clips.push_back(*clip);
    std::ranges::sort(clips, {}, &Clip::id);
    return clips;
}

double difference(const Mat4& first, const Mat4& second) {
    double largest = 1;
    double apart = 0;
    for (int at = 0; at < 16; ++at) {
        const double value = first[at / 4][at % 4];
        const double gap = std::abs(value - second[at / 4][at % 4]);
        largest = std::max(largest, std::abs(value));
        if (std::isnan(gap)) return gap;
        apart = std::max(apart, gap);
    }
    return apart / largest;
}

bool near(const Vec3& first, const Vec3& second) {
    return glm::distance(first, second) < 1e-4F * (1 + glm::length(first));
}

bool mentions(const Lines& warnings, std::string_view words) {
    return std::ranges::any_of(warnings,
                               [&](const std::string& line) { return line.find(words) != std::string::npos; });
}

}  // namespace diorama::server::gltf
