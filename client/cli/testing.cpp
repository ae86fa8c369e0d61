// Commands for those who write and test a client.
#include <diorama/limits.hpp>
#include <diorama/view_hash.hpp>
#include <iostream>

#include "client/cli/commands.hpp"
#include "client/cli/conform_report.hpp"
#include "client/cli/terminal.hpp"
#include "client/cli/transfers.hpp"
#include "protocol/support.hpp"
#include "protocol/trace/frame_json.hpp"

namespace diorama::cli {

Status hash_view(Context& context, const Arguments& arguments) {
    if (context.options().encoding == Encoding::quantised) return invalid("a quantised replica has no hash to compare");
    DIORAMA_LET(client, context.subscribe(arguments.scene, to_refs(arguments.nodes)));
    client->read([&](const Tree& replica) {
        const std::string hash = view_hash(replica);
        context.print(hash, fmt::format(R"({{"revision":{},"hash":"{}"}})", raw(replica.revision()), hash));
    });
    return {};
}

Status decode_frames(Context& /*context*/, const Arguments& arguments) {
    DIORAMA_LET(bytes, read_whole_file(arguments.file, limits::asset_bytes, "a file of frames"));
    for (std::span<const std::uint8_t> rest = bytes; !rest.empty();) {
        const std::size_t start = bytes.size() - rest.size();
        const auto json = protocol::frame_json(protocol::take_frame(rest));
        if (!json) return make_error(json.error().code, "at byte {}: {}", start, json.error().message);
        print_json(*json);
    }
    return {};
}

Status check_client(Context& context, const Arguments& arguments) {
    const conform::Options& options = arguments.conform;
    const bool json = context.options().json;
    DIORAMA_LET(outcomes, conform::run(options, [&](const conform::Outcome& outcome) {
                    if (json) print_json(outcome_json(outcome, options));
                    if (!json) std::ranges::for_each(outcome_lines(outcome, options), print_text);
                    std::cout.flush();
                }));
    if (!arguments.file.empty()) {
        const std::string xml = junit_xml(outcomes, options);
        DIORAMA_TRY(write_whole_file(arguments.file, Bytes{xml.begin(), xml.end()}));
    }
    const Tally tally{outcomes};
    if (!json) print_text(fmt::format("{} passed, {} failed, {} skipped", tally.passed, tally.failed, tally.skipped));
    if (tally.failed > 0) return Error{Errc::conflict, "the client does not conform"};
    return {};
}

}  // namespace diorama::cli
