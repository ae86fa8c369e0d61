// One HTTP request, from its routing to its answer.
#pragma once

#include <atomic>
#include <diorama/node.hpp>
#include <map>
#include <optional>

#include "server/access/caller.hpp"
#include "server/service.hpp"

namespace diorama::server {

/// A 200 with this JSON.
HttpResponse json_response(std::string json);
/// {"error": ...}, with the status that fits the code.
HttpResponse error_response(const Error& error);

/// Digits are an id, and anything else is a path or a name.
NodeRef node_in_url(std::string text);

/// Bounds the memory that all requests hold between them, in bodies not yet answered and answers not yet written.
class WorkBudget : public std::enable_shared_from_this<WorkBudget> {
public:
    explicit WorkBudget(std::size_t bytes_max) : bytes_max_{bytes_max} {}

    /// Fails with `unavailable` while the budget is spent.
    Status check() const;
    /// The bytes count until the ticket dies.
    std::shared_ptr<const void> spend(std::size_t bytes);

private:
    std::size_t bytes_max_;
    std::atomic<std::size_t> bytes_ = 0;
};

/// It moves from thread to thread, and one at a time uses it. If it is dropped unanswered, the peer gets a 503.
class Call {
public:
    using Values = std::map<std::string, std::string, std::less<>>;

    /// `values` holds the parts of the path that the pattern names, and the query, all percent-decoded.
    Call(Caller caller, Values values, HttpRequest request, HttpReply reply, std::shared_ptr<WorkBudget> budget);

    /// It has what the route needs.
    [[nodiscard]] const Caller& caller() const { return caller_; }
    [[nodiscard]] const HttpRequest& request() const { return request_; }
    [[nodiscard]] const std::string& body() const { return request_.body; }

    /// A part of the path, or a query parameter.
    [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
    /// The {scene} of the path.
    [[nodiscard]] std::string scene() const { return value("scene").value_or(""); }
    /// As node_in_url() reads it. By default, the top of what the caller sees.
    [[nodiscard]] NodeRef node(std::string_view name) const;
    // These fail with `invalid_argument`.
    /// By default, false.
    Result<bool> flag(std::string_view name) const;
    Result<std::optional<std::uint64_t>> number(std::string_view name) const;
    /// The author to record: the token's user, or else the `user` parameter, or else "http".
    Result<std::string> user() const;

    [[nodiscard]] const WorkBudget& budget() const { return *budget_; }
    /// Keeps something alive until the answer.
    void hold(std::shared_ptr<const void> thing) { held_.push_back(std::move(thing)); }
    /// Only the first answer counts. One that goes on is cut off if the caller's token is revoked.
    void reply(Result<HttpResponse> response);

private:
    Caller caller_;
    Values values_;
    HttpRequest request_;
    HttpReply reply_;
    std::shared_ptr<WorkBudget> budget_;
    std::vector<std::shared_ptr<const void>> held_;
};

using SharedCall = std::shared_ptr<Call>;

}  // namespace diorama::server
