// Records and checkpoints whose checksums are right, replayed into a scene that is then used.
#include "protocol/delta/rows.hpp"
#include "server/journal/record_pieces.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/stored_records.hpp"
#include "tests/fuzz/targets/target.hpp"
#include "tests/fuzz/targets/witnessed_scene.hpp"

namespace diorama::fuzz {
namespace {

using server::Record;

/// The bits above these choose the episode that follows the replay.
enum JournalOption : std::uint8_t { one_record = 1, then_restore = 2, first_episode_bit = 4 };

Result<std::vector<Record>> replay_input(const Input& input, server::Authority& into) {
    std::vector<Record> records;
    const std::size_t parts = input.has(one_record) ? input.pieces.size() : 1;
    for (std::size_t first = 0; first < input.pieces.size(); first += parts) {
        DIORAMA_LET(record, read_stored(std::span{input.pieces}.subspan(first, parts)));
        DIORAMA_TRY(into.replay(record));
        records.push_back(std::move(record));
    }
    return records;
}

Record as_one_record(const server::Checkpoint& checkpoint) {
    Record whole = checkpoint.rest;
    for (const protocol::Slot slot : checkpoint.state.subtree(protocol::root_slot)) {
        protocol::add_whole(whole.after, checkpoint.state, slot, protocol::Detail::stored);
    }
    return whole;
}

void use_reopened(server::Theatre& theatre, const std::vector<Batch>& episode) {
    const auto peer = theatre.subscribe({}, {.encoding = Encoding::packed});
    for (std::uint64_t sequence = 0; const Batch& commands : episode) {
        peer->tell(protocol::Step{.request = 1, .dt = 0.3, .ticks = 2});
        peer->tell(protocol::Submit{++sequence, commands});
        theatre.sync_journal();
        peer->read();
    }
}

bool run_journal(const Input& input) {
    server::Authority past;
    auto records = replay_input(input, past);
    if (!accepted(records)) {
        require(records.error().code == Errc::damaged, "what cannot be replayed is called damaged");
        return false;
    }
    server::Theatre theatre{{.clock = ClockKind::manual}, std::move(*records)};
    use_reopened(theatre, episodes()[input.options / first_episode_bit % episodes().size()]);
    server::Authority& scene = theatre.owner->authority();
    if (input.has(then_restore) && scene.can_advance()) accepted(scene.restore(past.checkpoint(), {}));
    check_readable(scene.scene());
    server::Authority{}.replay(as_one_record(scene.checkpoint())).value();
    return true;
}

Input stored_input(unsigned options, const std::vector<Record>& records) {
    Input input{static_cast<std::uint8_t>(options)};
    for (const Record& record : records) input.pieces.push_back(stored_form(record).front());
    return input;
}

std::vector<Input> journal_seeds() {
    std::vector<Input> seeds;
    for (unsigned number = 0; number < episodes().size(); ++number) {
        server::Theatre theatre;
        theatre.apply(furniture()).value();
        use_reopened(theatre, episodes()[number]);
        const unsigned options = number * first_episode_bit;
        seeds.push_back(stored_input(options, theatre.journal));
        const Record checkpoint = as_one_record(theatre.owner->authority().checkpoint());
        seeds.push_back(stored_input(options | then_restore, {checkpoint}));
        seeds.push_back(stored_input(options | one_record, server::journal::split(checkpoint, 1024)));
    }
    return seeds;
}

}  // namespace

Target journal_target() { return {"journal", Syntax::record, run_journal, journal_seeds}; }

}  // namespace diorama::fuzz
