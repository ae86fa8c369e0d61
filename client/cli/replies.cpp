#include "client/cli/replies.hpp"

#include <nlohmann/json.hpp>

#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_with(std::string_view text, void (*print)(const Json&)) {
    try {
        print(Json::parse(text));
    } catch (const Json::exception&) {
        print_text(text);
    }
}

std::string plain(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

std::string label_of(const Json& node) { return fmt::format("{} #{}", node.value("name", ""), node.at("id").dump()); }

void print_changed(const Json& node) {
    print_text("~ " + label_of(node));
    const auto& before = node.at("before");
    const auto& after = node.at("after");
    const auto shown = [](const Json& values, const std::string& key) {
        return values.contains(key) ? values.at(key).dump() : "(default)";
    };
    auto keys = before;
    keys.update(after);
    for (const auto& item : keys.items()) {
        print_text(fmt::format("    {}: {} -> {}", item.key(), shown(before, item.key()), shown(after, item.key())));
    }
}

}  // namespace

void print_members(std::string_view json) {
    print_with(json, [](const Json& object) {
        for (const auto& item : object.items()) print_text(fmt::format("{:<18} {}", item.key(), plain(item.value())));
    });
}

void print_revision(std::string_view json) {
    print_with(json, [](const Json& receipt) { print_text("revision " + plain(receipt.at("revision"))); });
}

void print_history(std::string_view json) {
    print_with(json, [](const Json& page) {
        const auto& entries = page.at("entries");
        for (const auto& entry : entries) {
            const auto author = entry.value("author", "");
            print_text(fmt::format("{:>8}  {}  {:<12}  {:<8}  {}", plain(entry.at("revision")), plain(entry.at("time")),
                                   author.empty() ? "-" : author, plain(entry.at("kind")), plain(entry.at("summary"))));
        }
        if (page.value("more", false) && !entries.empty()) {
            print_note("diorama: there is more; add --before " + plain(entries.back().at("revision")));
        }
    });
}

void print_versions(std::string_view json) {
    print_with(json, [](const Json& reply) {
        for (const auto& version : reply.at("versions")) {
            print_text(fmt::format("{:>8}  {}  {}", plain(version.at("revision")), plain(version.at("time")),
                                   plain(version.at("name"))));
        }
    });
}

void print_diff(std::string_view json) {
    print_with(json, [](const Json& reply) {
        print_text(fmt::format("from revision {} to {}", plain(reply.at("from")), plain(reply.at("to"))));
        for (const auto& node : reply.at("created")) print_text("+ " + label_of(node));
        for (const auto& node : reply.at("destroyed")) print_text("- " + label_of(node));
        for (const auto& node : reply.at("changed")) print_changed(node);
    });
}

}  // namespace diorama::cli
