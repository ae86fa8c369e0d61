// The protocol trace: a line of JSON for every frame.
#pragma once

#include <cstdio>
#include <mutex>

#include "server/service.hpp"
#include "server/testkit/fault_plan.hpp"

namespace diorama::server {

/// Any thread may call it. It must outlive the handlers that it watches.
class Trace {
public:
    /// Appends to the file. "-" is stderr.
    static Result<std::unique_ptr<Trace>> open(const std::string& path);
    explicit Trace(std::FILE* file) : file_{file} {}
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;
    ~Trace();

    /// Records what the handler is given, and what its connection writes.
    std::unique_ptr<FrameHandler> watch(std::uint64_t connection, std::unique_ptr<FrameHandler> handler);

    void record(std::uint64_t connection, Sender sender, std::span<const std::uint8_t> frame);
    void record(std::uint64_t connection, Fault fault);
    void record_end(std::uint64_t connection);

private:
    void write(std::uint64_t connection, std::string_view members);

    std::FILE* file_;
    Instant start_ = Instant::clock::now();
    std::mutex mutex_;
    bool failed_ = false;
};

}  // namespace diorama::server
