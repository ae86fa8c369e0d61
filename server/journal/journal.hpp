// Keeps scenes in a store: it commits their records, writes their checkpoints, and drops what is too old.
#pragma once

#include <chrono>
#include <diorama/limits.hpp>
#include <filesystem>
#include <memory>
#include <mutex>

#include "server/metrics.hpp"
#include "server/owner/storage.hpp"
#include "server/runtime/runtime.hpp"

namespace diorama::server {

namespace store {
class Store;
}

/// How much history each scene keeps. Its present state and its named versions are kept whatever this says.
struct Retention {
    std::chrono::seconds age = std::chrono::days{30};
    std::uint64_t bytes = 1024 * limits::mebibyte;
};

struct JournalOptions {
    Retention retention{};
    /// Writers wait while records of more than this weight await the disk.
    std::size_t lag_bytes = limits::journal_lag_bytes;
    /// A scene wants a checkpoint once its records since the last one outweigh both that one and this.
    std::size_t checkpoint_floor_bytes = 16 * limits::mebibyte;
    /// The wait after a failure doubles up to this.
    std::chrono::milliseconds retry_delay_max{1000};
    Runtime* runtime = &Runtime::system();
};

///     auto journal = Journal::start(data_folder, {}, metrics).value();
///     auto directory = Directory::start({}, journal.get(), metrics).value();
///
/// It must outlive the journals that it opens. Its destructor writes what they left, if the store takes it.
/// The program must ignore SIGXFSZ, or a limit on file size would end it.
class Journal : public Storage {
public:
    /// Makes the folder and its store if need be. Fails with `locked` if another daemon has the folder, `unsupported`
    /// for a newer format, and `damaged` for a file that is no store, and then leaves the folder as it was.
    static Result<std::unique_ptr<Journal>> start(const std::filesystem::path& folder, JournalOptions options,
                                                  Metrics& metrics);
    static Result<std::unique_ptr<Journal>> start(std::shared_ptr<store::Store> store, JournalOptions options,
                                                  Metrics& metrics);

    virtual store::Store& store() = 0;
    /// No history is dropped while this is held.
    [[nodiscard]] virtual std::unique_lock<std::mutex> hold_history() = 0;
    /// Drops, in the background, whatever of the scene's history is no longer to be kept.
    virtual void prune(protocol::SceneUid scene) = 0;
};

}  // namespace diorama::server
