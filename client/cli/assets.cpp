// Assets, and asking what lies where.
#include <diorama/limits.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "client/cli/transfers.hpp"
#include "protocol/codec/found_json.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

Vec3 point_in(const std::vector<float>& numbers, std::size_t first = 0) {
    return {numbers.at(first), numbers.at(first + 1), numbers.at(first + 2)};
}

std::string describe_hit(const Hit& hit) {
    if (hit.entity == EntityId{}) return "the ray meets nothing";
    return fmt::format("#{} at distance {:g}, position {:g},{:g},{:g}", raw(hit.node), hit.distance, hit.position.x,
                       hit.position.y, hit.position.z);
}

}  // namespace

Status upload_asset(Context& context, const Arguments& arguments) {
    DIORAMA_LET(bytes, read_whole_file(arguments.file, limits::asset_bytes, "an asset"));
    DIORAMA_LET(client, context.connect_without_scene());
    DIORAMA_LET(id, upload(*client, bytes, note_progress(context, "uploading " + quote(arguments.file))));
    context.print(id, fmt::format(R"({{"id":"{}","size":{}}})", id, bytes.size()));
    return {};
}

Status download_asset(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_without_scene());
    DIORAMA_LET(bytes, download(*client, arguments.name, note_progress(context, "downloading")));
    return write_whole_file(arguments.file, bytes);
}

Status pick_nodes(Context& context, const Arguments& arguments) {
    std::vector<Ray> rays;
    std::optional<Box> box;
    if (!arguments.ray_origin.empty())
        rays.push_back({point_in(arguments.ray_origin), point_in(arguments.ray_direction)});
    if (!arguments.box.empty()) box = Box{point_in(arguments.box), point_in(arguments.box, 3)};
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    DIORAMA_LET(found, query(*client, std::move(rays), box));
    if (context.options().json) {
        print_json(protocol::found_json(found.revision, found.hits, found.nodes));
        return {};
    }
    for (const Hit& hit : found.hits) print_text(describe_hit(hit));
    for (const NodeId node : found.nodes) print_text(fmt::format("#{}", raw(node)));
    return {};
}

}  // namespace diorama::cli
