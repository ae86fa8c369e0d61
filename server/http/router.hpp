// Finds the handler of an HTTP request.
#pragma once

#include <diorama/limits.hpp>
#include <vector>

#include "server/access/tokens.hpp"
#include "server/http/call.hpp"

namespace diorama::server {

struct Route {
    std::string method;
    /// Such as "/v1/scenes/{scene}/nodes". Each {name} matches one part of a path.
    std::string pattern;
    /// The router checks it, against the {scene} of the path, before it looks at anything else.
    Need need;
    /// The query parameters that it takes. Any other is refused, so that a misspelling is not ignored.
    std::vector<std::string> query{};
    /// The handler is so quick that it runs on the network's thread, and answers even when the workers are busy.
    bool immediate = false;
    /// Its body is a file, and need not be JSON.
    bool takes_files = false;
};

///     router.add({"GET", "/v1/scenes/{scene}/size", need::scene(Role::viewer)}, [&](const SharedCall& call) -> Status
///     {
///         read_scene(directory, call, [](const PinnedScene& scene) { return json_response(...); });
///         return {};
///     });
class Router {
public:
    /// Either returns the refusal, or sees to it that the call is answered.
    using Handler = std::function<Status(const SharedCall&)>;
    using Worker = std::function<void(std::function<void()>)>;

    struct Match {
        std::string pattern;
        /// Empty if the pattern has none.
        std::string scene;
        Caller caller;
    };

    static constexpr std::size_t default_work_bytes = 1024 * limits::mebibyte;

    /// `worker` runs the handlers. `tokens` must outlive the router.
    Router(Worker worker, const Tokens& tokens, std::size_t work_bytes_max = default_work_bytes);

    /// Not once requests have begun.
    void add(Route route, Handler handler);
    /// Such as "GET /healthz", for each route.
    [[nodiscard]] std::vector<std::string> routes() const;

    // Any thread may call these.
    /// Nothing if it fits no route, or its caller lacks what that needs.
    [[nodiscard]] std::optional<Match> match(const HttpRequest& head) const;
    /// The refusal that handle() would give for want of rights, which needs only the request's head.
    [[nodiscard]] std::optional<HttpResponse> screen(const HttpRequest& head) const;
    void handle(HttpRequest request, HttpReply reply) const;

private:
    struct Entry {
        Route route;
        std::vector<std::string> parts;
        Handler handler;
    };

    [[nodiscard]] const Entry* find(const std::string& method, const std::vector<std::string>& path) const;
    Result<Caller> admit(const Entry& entry, const std::vector<std::string>& path, const Peer& peer) const;
    void dispatch(const Entry& entry, const SharedCall& call) const;

    Worker worker_;
    const Tokens& tokens_;
    std::shared_ptr<WorkBudget> budget_;
    std::vector<Entry> entries_;
};

}  // namespace diorama::server
