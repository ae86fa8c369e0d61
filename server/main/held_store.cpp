#include "server/main/held_store.hpp"

#include <condition_variable>

#include "protocol/support.hpp"
#include "server/postgres/postgres_store.hpp"
#include "server/store/files.hpp"
#include "server/store/sqlite_store.hpp"

namespace diorama::server {
namespace {

constexpr std::chrono::milliseconds tool_lease{5000};
constexpr int renewals_in_a_lease = 5;

Result<std::unique_ptr<store::Store>> open_place(const std::string& place, IfMissing if_missing) {
    if (looks_like_url(place)) {
        DIORAMA_LET(database, postgres::open_store(place, {.create = if_missing == IfMissing::create}));
        return std::unique_ptr<store::Store>{std::move(database)};
    }
    if (if_missing == IfMissing::fail && !store::is_taken(std::filesystem::path{place} / store::file_name)) {
        return make_error(Errc::not_found, "the folder {} holds no store", quote(place));
    }
    DIORAMA_LET(file, store::SqliteStore::open(place));
    return std::unique_ptr<store::Store>{std::move(file)};
}

}  // namespace

Result<std::unique_ptr<HeldStore>> HeldStore::open(const std::string& place, IfMissing if_missing) {
    DIORAMA_LET(opened, open_place(place, if_missing));
    std::unique_ptr<HeldStore> held{new HeldStore{std::move(opened)}};
    if (held->store_->shared()) DIORAMA_TRY(held->join());
    return held;
}

HeldStore::~HeldStore() {
    renewing_ = {};
    if (auto* shared = store_->shared()) static_cast<void>(shared->leave());  // Or else the lease runs out.
}

Status HeldStore::join() {
    const store::Member self{.role = store::MemberRole::tool, .version = DIORAMA_VERSION};
    DIORAMA_TRY(store_->shared()->join(self, tool_lease));
    renewing_ = std::jthread{[shared = store_->shared(), self](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any stopped;
        while (!stopped.wait_for(lock, stop, tool_lease / renewals_in_a_lease, [&] { return stop.stop_requested(); })) {
            static_cast<void>(shared->renew(self, tool_lease));  // Once the lease is lost, commits are fenced.
        }
    }};
    return {};
}

}  // namespace diorama::server
