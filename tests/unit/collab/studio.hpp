// Several users at one SceneOwner. Batches are JSON with single quotes, and with no brackets around them.
#pragma once

#include <catch2/catch.hpp>

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::server {

using Texts = std::vector<std::string>;
using std::chrono::milliseconds;

Batch commands_in(std::string json);

class Studio : public Theatre {
public:
    /// A new one holds /room/desk/lamp and /yard/tree.
    explicit Studio(const std::vector<Record>& stored = {}, std::function<bool(TokenId)> token_lives = {});

    [[nodiscard]] Tree tree() const { return Tree{owner->authority().scene(), revision()}; }
    [[nodiscard]] Revision revision() const { return owner->authority().revision(); }
    [[nodiscard]] Node node(const NodeRef& ref) const { return tree().find(ref).value(); }
    [[nodiscard]] bool has(const NodeRef& ref) const { return static_cast<bool>(tree().find(ref)); }
    [[nodiscard]] float x_of(const NodeRef& ref) const { return node(ref).pose().position.x; }
    [[nodiscard]] Rights confined_to(const NodeRef& ref) const { return {TokenId{9}, Role::editor, node(ref).id()}; }
    void tick(double dt = 1);
    /// The journal as a crash would leave it.
    std::vector<Record> stored();
};

class User {
public:
    User(Studio& studio, std::string name, Rights rights = {});

    Result<Receipt> send(protocol::Submit submit);
    Result<Receipt> attempt(const std::string& json) { return send({.commands = commands_in(json)}); }
    Receipt apply(const std::string& json) { return attempt(json).value(); }
    /// The code that a batch is refused with, or "applied".
    std::string outcome(const std::string& json);
    void set_x(const std::string& node, int x, std::uint64_t gesture = 0, bool transient = false);
    /// These return what was skipped, as "property=value by user".
    Texts undo() { return turn(op::Undo{}); }
    Texts redo() { return turn(op::Redo{}); }

    Result<Lock> lock(NodeRef node, double seconds = 30);
    Status unlock(NodeRef node, bool force = false);
    /// Lets time pass, and returns the roster that comes, if one does.
    std::optional<protocol::Roster> roster(milliseconds passed = milliseconds{50});
    void tell(protocol::Message message);
    void leave();
    void reconnect();

    std::shared_ptr<TestPeer> peer = std::make_shared<TestPeer>();
    std::uint64_t sequence = 0;

private:
    Texts turn(Command command);

    Studio& studio_;
};

std::string code_of(const auto& result) { return result ? "applied" : std::string{to_string(result.error().code)}; }

}  // namespace diorama::server
