#include "tests/support/cluster/fleet.hpp"

#include <fmt/format.h>

namespace diorama::testing {

Fleet::Fleet(std::size_t daemons, Arguments flags, Arguments database_settings)
    : database_{std::move(database_settings)}, flags_{std::move(flags)} {
    while (daemons_.size() < daemons) add();
}

Daemon& Fleet::add(const Arguments& flags) {
    Arguments all{"--store", database_.url()};
    all.insert(all.end(), flags_.begin(), flags_.end());
    all.insert(all.end(), flags.begin(), flags.end());
    return daemons_.emplace_back(std::move(all));
}

std::string Fleet::urls(std::size_t first) const {
    std::vector<std::string> urls(daemons_.size());
    for (std::size_t at = 0; at < urls.size(); ++at) urls[at] = daemons_[(first + at) % urls.size()].url();
    return fmt::to_string(fmt::join(urls, ","));
}

Daemon* Fleet::find_owner(std::string_view scene) {
    const std::string url =
        database_.sql(fmt::format("SELECT url FROM diorama.scenes JOIN diorama.members ON members.id = owner "
                                  "WHERE live AND name = $name${}$name$ AND lease_end > now()",
                                  scene));
    for (Daemon& daemon : daemons_) {
        if (url.ends_with(fmt::format(":{}", daemon.port()))) return &daemon;
    }
    return nullptr;
}

Daemon& Fleet::owner_of(std::string_view scene) {
    Daemon* owner = nullptr;
    const bool found = wait_until([&] {
        owner = find_owner(scene);
        return owner != nullptr;
    });
    if (!found) throw std::runtime_error{fmt::format("no daemon took the scene {}", scene)};
    return *owner;
}

void Fleet::end_lease(const Daemon& member) {
    database_.sql(fmt::format("UPDATE diorama.members SET lease_end = now() WHERE url LIKE '%:{}'", member.port()));
}

}  // namespace diorama::testing
