// The C++ client, as a program that `diorama conform` can check.
#include <fmt/format.h>

#include <diorama/json.hpp>
#include <diorama/view_hash.hpp>
#include <iostream>
#include <sstream>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

/// What listeners were told since the last dump. They and readers never run at once.
struct Heard {
    std::vector<std::uint64_t> destroyed{};
    std::vector<std::uint64_t> left{};
    std::vector<std::string> events{};
};

void gather_into(const std::shared_ptr<Heard>& heard, Client& client) {
    client.on_change([heard](const Tree&, const NodeChange& change) {
        if (change.kind == NodeChange::Kind::destroyed) heard->destroyed.push_back(raw(change.node));
        if (change.kind == NodeChange::Kind::left) heard->left.push_back(raw(change.node));
    });
    client.on_event([heard](const Tree&, const Event& event) { heard->events.push_back(json_string(event.name)); });
}

Result<std::string> answer_dump(Client& client, Heard& heard) {
    DIORAMA_TRY(client.sync());
    return client.read([&](const Tree& replica) {
        const Heard told = std::exchange(heard, {});
        std::string json = replica.to_json();
        json.pop_back();
        return json + fmt::format(R"(,"hash":"{}","destroyed":[{}],"left":[{}],"events":[{}]}})", view_hash(replica),
                                  fmt::join(told.destroyed, ","), fmt::join(told.left, ","),
                                  fmt::join(told.events, ","));
    });
}

Result<std::string> answer_line(const std::string& line, Client& client, Heard& heard) {
    std::istringstream words{line};
    std::string verb;
    words >> verb;
    std::uint64_t id = 0;
    if (verb == "dump") return answer_dump(client, heard);
    if (verb == "view") {
        ViewRoots roots;
        while (words >> id) roots.emplace_back(NodeId{id});
        DIORAMA_TRY(client.set_view(std::move(roots)));
    } else if (Vec3 by{0}; verb == "translate" && words >> id >> by.x >> by.y >> by.z) {
        DIORAMA_TRY(client.submit({op::Translate{NodeId{id}, by}}));
    } else {
        return invalid(fmt::format("{} is not a line of `diorama conform`", quote(line)));
    }
    return std::string{"{}"};
}

}  // namespace

Status conform_client(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, Client::connect(context.client_options(arguments.scene)));
    const auto heard = std::make_shared<Heard>();
    gather_into(heard, client);
    print_json(fmt::format(
        R"({{"can":["attributes","metadata","entities","world","hash","removals","events","view","write","reconnect"{}]}})",
        context.options().encoding == Encoding::quantised ? R"(,"quantised")" : ""));
    DIORAMA_TRY(flush_output());
    for (std::string line; std::getline(std::cin, line);) {
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        DIORAMA_LET(answer, answer_line(line, client, *heard));
        print_json(answer);
        DIORAMA_TRY(flush_output());
    }
    return {};
}

}  // namespace diorama::cli
