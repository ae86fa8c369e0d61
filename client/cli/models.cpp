// `diorama import` and `diorama export`.
#include <algorithm>
#include <array>
#include <diorama/client_models.hpp>
#include <diorama/json.hpp>
#include <diorama/limits.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "client/cli/transfers.hpp"
#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

std::string size_text(std::uint64_t bytes) {
    const bool small = bytes < limits::mebibyte;
    const auto unit = static_cast<double>(small ? limits::kibibyte : limits::mebibyte);
    return fmt::format("{:.1f} {}", static_cast<double>(bytes) / unit, small ? "KiB" : "MiB");
}

/// A .glb under such a name would open in no program.
bool names_another_format(const std::string& file) {
    constexpr auto endings =
        std::to_array<std::string_view>({".gltf", ".obj", ".fbx", ".stl", ".ply", ".dae", ".usd", ".usdz"});
    return std::ranges::count(endings, lower_case_extension(file)) > 0;
}

void note_upload(const Context& context, const ModelFiles& files) {
    std::size_t bytes = files.model.size();
    for (const auto& [uri, side_file] : files.side_files) bytes += side_file.size();
    context.note(fmt::format("diorama: uploading {} (files: {})", size_text(bytes), files.side_files.size() + 1));
}

void note_warnings(const Words& warnings) {
    for (const std::string& warning : warnings) print_note("diorama: warning: " + warning);
}

void print_outcome(const Context& context, std::string_view text, std::string json, const Words& warnings) {
    if (!context.options().json) note_warnings(warnings);
    context.print(text, protocol::with_warnings(std::move(json), warnings));
}

}  // namespace

Status import_file(Context& context, const Arguments& arguments) {
    const auto in_file = [&](const Error& error) {
        context.blame(arguments.file, 0);
        return error;
    };
    auto files = read_model_files(arguments.file);
    if (!files) return in_file(files.error());
    if (!arguments.name.empty()) files->name = arguments.name;
    DIORAMA_LET(client, context.connect_to_write(arguments.scene, IfMissing::create));
    note_upload(context, *files);
    const auto imported = import_model(
        *client, *files, {to_ref(arguments.parent), note_progress(context, "uploading " + quote(arguments.file))});
    if (!imported) return in_file(imported.error());

    const Receipt& receipt = imported->receipt;
    print_outcome(
        context,
        fmt::format("revision {}, created #{} (nodes: {}, entities: {}, clips: {})", raw(receipt.revision),
                    raw(imported->group()), receipt.created.size(), receipt.entities.size(), receipt.clips.size()),
        to_json(receipt), imported->warnings);
    return {};
}

Status export_file(Context& context, const Arguments& arguments) {
    if (names_another_format(arguments.file))
        return invalid(fmt::format("export writes a .glb, not {}", quote(arguments.file)));
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    DIORAMA_LET(model, export_model(*client, to_ref(arguments.node),
                                    note_progress(context, "downloading " + quote(arguments.file))));
    DIORAMA_TRY(write_whole_file(arguments.file, model.glb));
    if (arguments.file == "-") {
        note_warnings(model.warnings);
        return {};
    }
    print_outcome(
        context,
        fmt::format("wrote {}, {}, at revision {}", arguments.file, size_text(model.glb.size()), raw(model.revision)),
        fmt::format(R"({{"file":{},"bytes":{},"revision":{}}})", json_string(arguments.file), model.glb.size(),
                    raw(model.revision)),
        model.warnings);
    return {};
}

}  // namespace diorama::cli
