// Commands for sharing a scene: undo, locks, and who is there.
#include <fmt/format.h>

#include <diorama/json.hpp>
#include <mutex>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/codec/collab_json.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

std::string name_of_user(const std::string& user) { return user.empty() ? "an unnamed user" : quote(user); }

std::string property_in_words(const std::string& property) {
    const std::string entity = "entities.";
    return property.starts_with(entity) ? "entity #" + property.substr(entity.size()) : "the " + property;
}

std::string change_in_words(const Obstacle& obstacle) {
    auto text = obstacle.property.empty() ? "" : property_in_words(obstacle.property) + " of ";
    text += fmt::format("#{}, which {} changed", raw(obstacle.node), name_of_user(obstacle.user));
    if (!obstacle.value.text.empty()) text += " to " + obstacle.value.text;
    if (obstacle.revision != Revision{}) text += fmt::format(" at revision {}", raw(obstacle.revision));
    return text;
}

Status revert(Context& context, const Arguments& arguments, Result<Receipt> (Client::*direction)()) {
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    auto receipt = (client->*direction)();
    if (!receipt) {
        auto error = std::move(receipt).error();
        error.command.reset();  // The user wrote no batch.
        if (error.code == Errc::conflict && client->whoami().user.empty()) {
            error.message += ". Changes are remembered by user, so give --user to each command";
        }
        return error;
    }
    context.print(fmt::format("revision {}", raw(receipt->revision)), to_json(*receipt));
    if (context.options().json) return {};
    for (const auto& obstacle : receipt->skipped) print_text("left alone: " + change_in_words(obstacle));
    return {};
}

std::string json_list(const auto& items) {
    std::string list;
    for (const auto& item : items) list += (list.empty() ? "" : ",") + to_json(item);
    return '[' + list + ']';
}

std::string participant_line(const Participant& participant) {
    constexpr std::size_t listed = 8;
    const auto& presence = participant.presence;
    auto line = fmt::format("connection {}  {}", raw(participant.connection), name_of_user(participant.user));
    if (!presence.name.empty()) line += "  as " + quote(presence.name);
    if (!presence.selection.empty()) line += "  selecting";
    for (std::size_t index = 0; index < std::min(listed, presence.selection.size()); ++index) {
        line += fmt::format(" #{}", raw(presence.selection[index]));
    }
    if (presence.selection.size() > listed) line += fmt::format(" and {} more", presence.selection.size() - listed);
    return line;
}

}  // namespace

void explain_obstacle(const Error& error) {
    if (error.obstacle.empty()) return;
    // The message has already said who and where.
    if (error.code == Errc::locked) {
        print_note("diorama: `diorama who` lists the locks, and an admin can break one with `diorama unlock --force`");
    } else if (const Obstacle& change = *error.obstacle; !change.value.text.empty()) {
        print_note(fmt::format("diorama: {} is now {}", quote(change.property), change.value.text));
    }
}

Status undo(Context& context, const Arguments& arguments) { return revert(context, arguments, &Client::undo); }
Status redo(Context& context, const Arguments& arguments) { return revert(context, arguments, &Client::redo); }

Status lock_node(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    std::mutex mutex;
    Status health;
    const auto on_lost = [&](const Error& cause) {
        const std::lock_guard guard{mutex};
        health = make_error(cause.code, "the lock is lost: {}", cause.message);
    };
    DIORAMA_LET(lease, client->lock(to_ref(arguments.node), {arguments.lease_s, on_lost}));
    context.print(fmt::format("locked #{}", raw(lease.node())), fmt::format(R"({{"locked":{}}})", raw(lease.node())));
    DIORAMA_TRY(flush_output());
    DIORAMA_TRY(run_until_interrupted("diorama: holding the lock; Ctrl-C ends it", arguments.seconds, [&] {
        const std::lock_guard guard{mutex};
        return health;
    }));
    // So that whatever a script runs next finds it free.
    lease.release();
    DIORAMA_TRY(client->sync());
    return {};
}

Status unlock_node(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    DIORAMA_TRY(client->break_lock(to_ref(arguments.node)));
    context.print("unlocked " + arguments.node, fmt::format(R"({{"unlocked":{}}})", json_string(arguments.node)));
    return {};
}

Status who(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_to_write(arguments.scene));
    DIORAMA_LET(roster, client->roster());
    if (context.options().json) {
        print_json(fmt::format(R"({{"participants":{},"locks":{}}})", json_list(roster.participants),
                               json_list(roster.locks)));
        return {};
    }
    if (roster.participants.empty() && roster.locks.empty())
        print_note("diorama: nobody shows a presence or holds a lock");
    for (const auto& participant : roster.participants) print_text(participant_line(participant));
    for (const auto& lock : roster.locks) {
        print_text(fmt::format("lock on #{}  {}  connection {}  {:.0f} s left", raw(lock.node), name_of_user(lock.user),
                               raw(lock.connection), lock.seconds_left));
    }
    return {};
}

}  // namespace diorama::cli
