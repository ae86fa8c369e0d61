// A store that a subcommand writes to, whether it is a folder or a database.
#pragma once

#include <thread>

#include "server/store/store.hpp"

namespace diorama::server {

/// A mistyped URL must not become a folder, or be repeated with its password.
inline bool looks_like_url(std::string_view place) {
    return place.find(":/") != std::string_view::npos || place.find("password=") != std::string_view::npos;
}

enum class IfMissing : std::uint8_t { fail, create };

/// It keeps daemons out of a folder. Of a cluster it is a member, for as long as it lives.
class HeldStore {
public:
    /// `place` is a folder or a postgresql:// URL.
    static Result<std::unique_ptr<HeldStore>> open(const std::string& place, IfMissing if_missing);

    HeldStore(const HeldStore&) = delete;
    HeldStore& operator=(const HeldStore&) = delete;
    ~HeldStore();

    [[nodiscard]] store::Store& store() const { return *store_; }

private:
    explicit HeldStore(std::unique_ptr<store::Store> store) : store_{std::move(store)} {}

    Status join();

    std::unique_ptr<store::Store> store_;
    std::jthread renewing_;
};

}  // namespace diorama::server
