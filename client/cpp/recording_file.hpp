// A recording on disk: a header, then timed and checksummed frames, then an end mark.
#pragma once

#include <chrono>
#include <cstdio>
#include <diorama/recording.hpp>
#include <span>
#include <vector>

namespace diorama::client {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

class RecordingWriter {
public:
    static Result<RecordingWriter> create(const std::filesystem::path& path, IfExists if_exists);

    /// The operating system has the frame when this returns, so it outlives a killed recorder.
    Status write(std::chrono::microseconds time, std::span<const std::uint8_t> frame);
    Status finish(std::chrono::microseconds time);

private:
    RecordingWriter(File file, std::string name) : file_{std::move(file)}, name_{std::move(name)} {}
    Status put(std::span<const std::uint8_t> bytes);

    File file_;
    std::string name_;
};

class RecordingReader {
public:
    struct Entry {
        std::chrono::duration<double> time{};
        /// Valid until the next entry is read. Empty at the end mark.
        std::span<const std::uint8_t> frame{};
    };

    static Result<RecordingReader> open(const std::filesystem::path& path);

    /// Fails with `damaged`.
    Result<Entry> next();
    /// The error for a fault in the latest entry.
    [[nodiscard]] Error damaged(std::string_view fault) const;

private:
    RecordingReader(File file, std::string name) : file_{std::move(file)}, name_{std::move(name)} {}
    /// Appends to `entry_`. Returns false if the file ends first.
    bool read(std::size_t count);
    [[nodiscard]] Error truncated() const;

    File file_;
    std::string name_;
    std::vector<std::uint8_t> entry_;
    std::uint64_t entry_offset_ = 0;
};

}  // namespace diorama::client
